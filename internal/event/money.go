package event

import (
	"math"
	"slices"
	"strconv"

	"golang.org/x/text/currency"
)

// DefaultCurrency is the currency of an order that names none.
const DefaultCurrency = "CNY"

// newerCurrencies are the codes that ISO 4217 has gained since the library's table was made.
var newerCurrencies = []string{"MRU", "SLE", "UYW", "VED", "VES", "XAD", "XCG", "ZWG"}

// CheckCurrency refuses a code that ISO 4217 lacks. RMB beside CNY would split
// one currency's ledger in two.
func CheckCurrency(code string) error {
	_, err := currency.ParseISO(code)
	return expect(err == nil || slices.Contains(newerCurrencies, code), "currency", "must be a code of ISO 4217, in which the yuan is CNY")
}

// Decimals returns how many digits of a currency's amounts are minor units,
// by ISO 4217.
func Decimals(currency string) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	default:
		return 2
	}
}

// MinorPerMajor returns how many minor units make one major unit.
func MinorPerMajor(currency string) int64 { return int64(math.Pow10(Decimals(currency))) }

// FormatAmount writes minor units as major ones: 19900 CNY is "199.00".
func FormatAmount(minor int64, currency string) string {
	decimals := Decimals(currency)
	if decimals == 0 {
		return strconv.FormatInt(minor, 10)
	}
	unit := MinorPerMajor(currency)
	return strconv.FormatInt(minor/unit, 10) + "." + strconv.FormatInt(unit+minor%unit, 10)[1:] // with its leading zeros
}
