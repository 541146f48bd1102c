package label

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse([]string{"team=request:X-Team", "host=request::authority", "replica=attribute:upstream.address"})
	want := []Label{{"team", Request, "x-team"}, {"host", Request, ":authority"}, {"replica", Attribute, "upstream.address"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v", got, err)
	}
	for specs, problem := range map[string]string{
		"team":                             "write NAME=",
		"team=cookie:x":                    "write NAME=",
		"my-team=request:x":                "a name has",
		"__name__=request:x":               "a name has",
		"model=request:x":                  "reserved",
		"le=request:x":                     "reserved",
		"a=request:x a=response:y":         "twice",
		"a=request:Authorization":          "credential",
		"a=request:x-user-openai-key":      "credential",
		"a=response:x-vsr-internal-auth":   "credential",
		strings.Repeat("a=request:x ", 17): "more than the 16",
	} {
		if _, err := Parse(strings.Fields(specs)); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%s: %v", specs, err)
		}
	}
}

func TestACredentialIsRefusedInAnySpelling(t *testing.T) {
	for _, source := range []string{
		"request:X-API-KEY", "request:x_api_key", "request: x-api-key ", "request:api-key", "request:x-api-key-2",
		"request:x-goog-api-key", "request:x-amz-security-token", "request:AccessToken", "request:proxy-authorization",
		"request:x-goog-iap-jwt-assertion", "request:sec-websocket-protocol", "response:set-cookie",
		"attribute:request.headers['x-api-key']", `attribute:request.headers["X-Api-Key"]`,
		"attribute:request.headers[ 'x-api-key' ]", "attribute:request.headers.Authorization",
		"attribute:request['headers']['x-api-key']", "attribute:request.headers['x-api-' + 'key']",
		`attribute:request.headers['x-api-ke\x79']`, "attribute:request.headers[r'x-api-key']",
		"attribute:request.headers['x-api-key'].substring(0,8)", "attribute:string(request.headers['x-api-key'])",
		"attribute:'k'+request.headers['x-api-key']", "attribute:request.method=='GET'?request.headers['x-api-key']:''",
		"attribute:true?request.query:request.path", "attribute:request.headers[request.method]",
		"attribute:request.headers", "attribute:Request.Query", "attribute:request", "attribute:response.trailers",
		"attribute:(request).headers", "attribute:request.headers.map(k,k)", "attribute:response.headers['set-cookie']",
		"attribute:metadata.filter_metadata['envoy.filters.http.ext_authz']['api_key']",
		"attribute:filter_state['jwt']",
	} {
		for flag, parse := range map[string]func([]string) ([]Label, error){"--label": Parse, "--field": ParseFields} {
			_, err := parse([]string{"t=" + source})
			if err == nil || !strings.HasPrefix(err.Error(), flag) || !strings.Contains(err.Error(), "credential") {
				t.Errorf("%s t=%s: %v", flag, source, err)
			}
		}
	}
}

func TestWhatOnlyLooksLikeACredentialIsAllowed(t *testing.T) {
	for _, source := range []string{
		"request:x-api-key-id", "request:x-auth-request-user", "response:x-ratelimit-remaining-tokens", "request:x-monkey",
		"request::path", "attribute:request.headers['x-team']", "attribute:request.headers[':authority']",
		"attribute:request.url_path", "attribute:response.code", "attribute:metadata.filter_metadata.auth.tenant",
		"attribute:metadata.filter_metadata['envoy.filters.http.jwt_authn']['payload']['groups'][0]",
		"attribute:string(response.code)",
	} {
		if _, err := Parse([]string{"t=" + source}); err != nil {
			t.Error(err)
		}
	}
}

func TestAFieldMayHaveTheNameOfALabel(t *testing.T) {
	if _, err := ParseFields([]string{"model=request:x-model"}); err != nil {
		t.Error(err)
	}
}
