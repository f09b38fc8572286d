package event

import "slices"

// Item is a line of an order, a package or a refund. Several lines may name one
// product, each with its own metadata.
type Item struct {
	_        struct{} `cbor:",toarray"`
	SKU      string   `json:"sku"`
	Quantity int64    `json:"quantity"`
	Metadata Metadata `json:"metadata,omitzero"`
}

// Count is a quantity of one product. A list of counts names each product once.
type Count struct {
	_        struct{} `cbor:",toarray"`
	SKU      string   `json:"sku"`
	Quantity int64    `json:"quantity"`
}

// MergeItems sums the lines that name the same SKU, and keeps their order. A line
// with metadata stays as it is, since that may hold its price or its quantity.
func MergeItems(items []Item) []Item {
	if len(items) < 2 {
		return items
	}
	merged := make([]Item, 0, len(items))
	lineOf := make(map[string]int, len(items))
	for _, item := range items {
		if item.Metadata == "" {
			if line, seen := lineOf[item.SKU]; seen {
				merged[line].Quantity += item.Quantity
				continue
			}
			lineOf[item.SKU] = len(merged)
		}
		merged = append(merged, item)
	}
	return merged
}

// Counts sums the lines by SKU, into a new list.
func Counts(items []Item) []Count {
	if len(items) == 0 {
		return nil
	}
	counts := make([]Count, 0, len(items))
	placeOf := make(map[string]int, len(items))
	for _, item := range items {
		if place, seen := placeOf[item.SKU]; seen {
			counts[place].Quantity += item.Quantity
		} else {
			placeOf[item.SKU] = len(counts)
			counts = append(counts, Count{SKU: item.SKU, Quantity: item.Quantity})
		}
	}
	return counts
}

// ItemsOf returns a line for each count.
func ItemsOf(counts []Count) (items []Item) {
	for _, count := range counts {
		items = append(items, Item{SKU: count.SKU, Quantity: count.Quantity})
	}
	return items
}

// Subtract returns a new list of what is left once taken is removed. Taking more
// than there is leaves none.
func Subtract(counts, taken []Count) []Count { return Remove(slices.Clone(counts), taken) }

// Common returns a new list of what both lists hold.
func Common(these, those []Count) []Count { return Subtract(these, Subtract(these, those)) }

// Remove is Subtract, but reuses the list of counts.
func Remove(counts, taken []Count) []Count {
	quantities := make(map[string]int64, len(taken))
	for _, count := range taken {
		quantities[count.SKU] += count.Quantity
	}
	for i := range counts {
		counts[i].Quantity -= quantities[counts[i].SKU]
	}
	return slices.DeleteFunc(counts, func(c Count) bool { return c.Quantity <= 0 })
}
