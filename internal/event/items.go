package event

// Item is a quantity of one product.
type Item struct {
	_        struct{} `cbor:",toarray"`
	SKU      string   `json:"sku"`
	Quantity int64    `json:"quantity"`
}

// MergeItems sums the lines that name the same SKU, and keeps their order.
func MergeItems(items []Item) []Item {
	if len(items) < 2 {
		return items
	}
	merged := make([]Item, 0, len(items))
	lineOf := make(map[string]int, len(items))
	for _, item := range items {
		if line, seen := lineOf[item.SKU]; seen {
			merged[line].Quantity += item.Quantity
			continue
		}
		lineOf[item.SKU] = len(merged)
		merged = append(merged, item)
	}
	return merged
}

// Subtract returns what is left of items once taken is removed. Taking more
// than there is leaves none.
func Subtract(items, taken []Item) []Item {
	quantities := make(map[string]int64, len(taken))
	for _, item := range taken {
		quantities[item.SKU] += item.Quantity
	}
	var left []Item
	for _, item := range items {
		if item.Quantity -= quantities[item.SKU]; item.Quantity > 0 {
			left = append(left, item)
		}
	}
	return left
}
