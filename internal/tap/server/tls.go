package server

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// TLSFiles names PEM files. With no Cert, gRPC is served in plaintext.
type TLSFiles struct {
	Cert, Key string
	// ClientCA, if set, holds the authorities that must have signed a client's certificate.
	ClientCA string
}

// config returns nil for plaintext. The files are read for each connection, so that renewed
// certificates need no restart. While they cannot be read, the last good ones serve.
func (f TLSFiles) config(log *slog.Logger) (*tls.Config, error) {
	if f.Cert == "" {
		return nil, nil
	}
	current, err := f.load()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	failing := false
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		renewed, err := f.load()
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			current = renewed
		} else if !failing {
			log.Warn("keeping the previous TLS certificates", "error", err)
		}
		failing = err != nil
		return current, nil
	}}, nil
}

func (f TLSFiles) load() (*tls.Config, error) {
	certificate, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	if f.ClientCA == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(f.ClientCA)
	if err != nil {
		return nil, fmt.Errorf("--tls-client-ca: %w", err)
	}
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--tls-client-ca: %s holds no PEM certificate", f.ClientCA)
	}
	return config, nil
}
