package workload

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/load"
)

// The keys under which data sets, load tools and saved requests keep each part. The first that is present is used.
var (
	promptKeys = []string{
		"messages", "conversations", "conversation", "prompt", "instruction", "question", "turns", "text", "input",
	}
	lengthKeys = []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "output_length", "output_tokens"}
	roles      = map[string]string{
		"system": load.System, "developer": load.System, "user": load.User, "human": load.User,
		"assistant": load.Assistant, "gpt": load.Assistant, "model": load.Assistant,
	}
)

type object = map[string]any

// promptFrom reads one JSON value of a prompts file. Its errors name keys, and never quote a prompt.
func promptFrom(value any) (Prompt, error) {
	fields, isObject := value.(object)
	if text, isText := value.(string); isText {
		fields = object{"prompt": text}
	} else if !isObject {
		return Prompt{}, errors.New(`a prompt is a string or an object, such as {"prompt": "Hello"}`)
	}
	if body, isBatch := fields["body"].(object); isBatch { // A line of a file for OpenAI's Batch API.
		fields = body
	}
	key, content := lookUp(fields, promptKeys...)
	if content == nil {
		return Prompt{}, fmt.Errorf("there is no prompt: it has the keys %.40q, and none of %s has a value",
			slices.Sorted(maps.Keys(fields))[:min(len(fields), 10)], strings.Join(promptKeys, ", "))
	}
	messages, err := messagesFrom(content)
	if err != nil {
		return Prompt{}, fmt.Errorf("%s: %w", key, err)
	}
	if _, subject := lookUp(fields, "input", "context"); key == "instruction" && subject != nil {
		messages[len(messages)-1].Text += fmt.Sprint("\n\n", subject) // Alpaca and Dolly keep what it is about apart.
	}
	if _, system := lookUp(fields, "system", "instructions"); system != nil {
		text, err := textFrom(system)
		if err != nil {
			return Prompt{}, fmt.Errorf("the system prompt: %w", err)
		}
		messages = slices.Insert(messages, 0, load.Message{Role: load.System, Text: text})
	}
	length, err := lengthFrom(fields)
	return Prompt{Messages: messages, MaxTokens: length}, err
}

// lookUp returns the first of these keys that has a value, in any case of letters.
func lookUp(fields object, keys ...string) (string, any) {
	for _, key := range keys {
		for name, value := range fields {
			if strings.EqualFold(strings.TrimSpace(name), key) && value != nil && value != "" {
				return key, value
			}
		}
	}
	return "", nil
}

// messagesFrom reads a text or a conversation. What follows the user's last turn is the saved answer, and is dropped.
func messagesFrom(content any) ([]load.Message, error) {
	turns, isList := content.([]any)
	if !isList {
		turns = []any{content}
	}
	var messages []load.Message
	asked := 0
	for i, turn := range turns {
		message, err := messageFrom(turn)
		if err != nil && isList {
			err = fmt.Errorf("message %d: %w", i+1, err)
		}
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
		if message.Role == load.User && strings.TrimSpace(message.Text) != "" {
			asked = len(messages)
		}
	}
	if asked == 0 {
		return nil, errors.New("the user says nothing")
	}
	return messages[:asked], nil
}

func messageFrom(turn any) (load.Message, error) {
	fields, isObject := turn.(object)
	if !isObject {
		text, err := textFrom(turn)
		return load.Message{Role: load.User, Text: text}, err
	}
	_, speaker := lookUp(fields, "role", "from")
	role, known := roles[strings.ToLower(fmt.Sprint(speaker))]
	if !known {
		return load.Message{}, fmt.Errorf("the role is %.40q, not system, user or assistant", fmt.Sprint(speaker))
	}
	_, content := lookUp(fields, "content", "value")
	text, err := textFrom(content)
	return load.Message{Role: role, Text: text}, err
}

// textFrom reads a string, or a list of parts that each have a text.
func textFrom(content any) (string, error) {
	if text, isText := content.(string); isText {
		return text, nil
	}
	parts, isList := content.([]any)
	if !isList {
		return "", errors.New("there is no text")
	}
	var texts []string
	for _, part := range parts {
		fields, _ := part.(object)
		text, isText := fields["text"].(string)
		if !isText {
			return "", errors.New("a part is not text, and only text can be sent")
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n"), nil
}

// lengthFrom returns the length of the answer, or 0. It takes 64.0 and "64" too, as spreadsheets and pandas write them.
func lengthFrom(fields object) (int, error) {
	key, value := lookUp(fields, lengthKeys...)
	if value == nil {
		return 0, nil
	}
	length, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	if err != nil || length != math.Trunc(length) || length < 1 || length > MaxTokens {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d", key, MaxTokens)
	}
	return int(length), nil
}
