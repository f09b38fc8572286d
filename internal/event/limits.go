package event

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on an event's data. Together they keep a message far below what the
// broker accepts.
const (
	MaxIDLength     = 128 // bytes
	MaxReasonLength = 1000
	MaxItems        = 1000
	MaxQuantity     = 1_000_000_000
	MaxAmount       = 10_000_000_000_000
)

// FieldError says which field is wrong and why. It never repeats the value,
// which may be personal.
type FieldError struct {
	Field   string
	Problem string
}

func (e *FieldError) Error() string { return e.Field + " " + e.Problem }

var phonePattern = regexp.MustCompile(`^\+?[0-9(][0-9 ().-]{2,30}$`)

// CheckLimits checks the order id and every other field that is set. Metadata is
// checked as it is read.
func (d *Data) CheckLimits() error {
	return cmp.Or(
		CheckOrderID(d.OrderID),
		checkOptionalID("userId", d.UserID),
		checkRange("payAmount", d.PayAmount, 0, MaxAmount),
		expect(d.Currency == "" || IsCurrency(d.Currency), "currency", "must be a three-letter code such as CNY"),
		checkItems("items", d.Items),
		CheckCounts("returned", d.Returned),
		expect(d.Phone == "" || IsPhone(d.Phone), "phone", "must be a phone number such as +8613800000000"),
		checkOptionalID("paymentId", d.PaymentID),
		checkOptionalID("packageId", d.PackageID),
		checkOptionalID("refundId", d.RefundID),
		checkOptionalID("amendId", d.AmendID),
		checkOptionalID("ref", d.Ref),
		checkRange("amount", d.Amount, 0, MaxAmount),
		checkReason(d.Reason),
	)
}

// CheckID checks the id of a user, product, payment, package or refund.
func CheckID(field, id string) error {
	if len(id) > MaxIDLength {
		return &FieldError{field, fmt.Sprintf("is longer than %d bytes", MaxIDLength)}
	}
	if id != "" && isGraphicASCII(id) {
		return nil
	}
	return cmp.Or(
		expect(id != "", field, "is required"),
		expect(utf8.ValidString(id), field, "is not valid UTF-8"),
		expect(!strings.ContainsFunc(id, isInvisible), field, "must not contain control or invisible characters"),
		expect(strings.TrimSpace(id) == id, field, "must not start or end with a space"),
	)
}

// CheckOrderID is stricter than CheckID, because the broker splits a
// message's key at spaces.
func CheckOrderID(id string) error {
	return cmp.Or(
		CheckID("orderId", id),
		expect(!strings.ContainsFunc(id, unicode.IsSpace), "orderId", "must not contain spaces"),
	)
}

func checkOptionalID(field, id string) error {
	if id == "" {
		return nil
	}
	return CheckID(field, id)
}

// CheckCounts checks the sums of some lines, which may be past the limit though no line is.
func CheckCounts(field string, counts []Count) error { return checkItems(field, ItemsOf(counts)) }

func checkItems(field string, items []Item) error {
	if len(items) > MaxItems {
		return &FieldError{field, fmt.Sprintf("has more than %d entries", MaxItems)}
	}
	for i, item := range items {
		if err := cmp.Or(CheckID("sku", item.SKU), checkRange("quantity", item.Quantity, 1, MaxQuantity)); err != nil {
			return fmt.Errorf("%s[%d].%w", field, i, err)
		}
	}
	return nil
}

func checkRange(field string, n, least, most int64) error {
	if n < least || n > most {
		return &FieldError{field, fmt.Sprintf("must be from %d to %d", least, most)}
	}
	return nil
}

func checkReason(reason string) error {
	if utf8.RuneCountInString(reason) > MaxReasonLength {
		return &FieldError{"reason", fmt.Sprintf("is longer than %d characters", MaxReasonLength)}
	}
	return nil
}

func expect(ok bool, field, problem string) error {
	if !ok {
		return &FieldError{field, problem}
	}
	return nil
}

// IsPhone reports whether text has the form of a phone number.
func IsPhone(text string) bool { return phonePattern.MatchString(text) }

// IsCurrency reports whether code has the form of an ISO 4217 code.
func IsCurrency(code string) bool {
	return len(code) == 3 && !strings.ContainsFunc(code, func(r rune) bool { return r < 'A' || r > 'Z' })
}

func isInvisible(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

// isGraphicASCII is true of most ids, and far cheaper to tell than what Unicode allows.
func isGraphicASCII(text string) bool {
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' {
			return false
		}
	}
	return true
}
