package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// timeLayouts may each be followed by a zone. Go reads a fraction after the seconds without being told.
var timeLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly}

// ParseTime reads a moment, or an age such as 90m or 2d. A moment without a zone is in that of now. Its date may be
// "today" or "yesterday", and a time of day alone is the latest that has passed.
func ParseTime(text string, now time.Time) (time.Time, error) {
	today, yesterday := now.Format(time.DateOnly), now.AddDate(0, 0, -1).Format(time.DateOnly)
	dated := strings.NewReplacer("today", today, "yesterday", yesterday).Replace(text)
	if moment, ok := parseMoment(dated, now.Location()); ok {
		return moment, nil
	}
	for _, date := range []string{today, yesterday} {
		moment, ok := parseMoment(date+" "+text, now.Location())
		if ok && strings.Contains(text, ":") && !moment.After(now) {
			return moment, nil
		}
	}
	if age, ok := parseAge(text); ok {
		return now.Add(-age), nil
	}
	return time.Time{}, fmt.Errorf(
		`%q is not a time, such as 14:05, yesterday or "2026-03-01 14:05", or an age, such as 90m or 2d`, text)
}

func parseMoment(text string, local *time.Location) (time.Time, bool) {
	for _, layout := range timeLayouts {
		for _, zone := range []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700"} {
			moment, err := time.ParseInLocation(layout+zone, text, local)
			if err == nil {
				return moment, true
			}
		}
	}
	return time.Time{}, false
}

func parseAge(text string) (time.Duration, bool) {
	count, inDays := strings.CutSuffix(text, "d")
	days, err := strconv.ParseUint(count, 10, 16)
	if inDays && err == nil {
		return time.Duration(days) * 24 * time.Hour, true
	}
	age, err := time.ParseDuration(text)
	return age.Abs(), err == nil
}
