package event

import (
	"math"
	"strconv"
)

// DefaultCurrency is the currency of an order that names none.
const DefaultCurrency = "CNY"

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

func minorPerMajor(currency string) int64 { return int64(math.Pow10(Decimals(currency))) }

// FormatAmount writes minor units as major ones: 19900 CNY is "199.00".
func FormatAmount(minor int64, currency string) string {
	decimals := Decimals(currency)
	if decimals == 0 {
		return strconv.FormatInt(minor, 10)
	}
	unit := minorPerMajor(currency)
	return strconv.FormatInt(minor/unit, 10) + "." + strconv.FormatInt(unit+minor%unit, 10)[1:] // with its leading zeros
}
