plain_form:
  enabled: true
  amount_unit: major
  time_zone: Asia/Shanghai
  forward: [shopId]
  messages:
    - tag: TRADE_NEW
      action: create
      fields:
        orderId: data.orderSn
        userId: data.memberId
        payAmount: data.totalFee
        phone: data.receiver.tel
        items: 'data.lines.#.{"sku":skuId,"quantity":num}'
    - tag: TRADE_STATUS
      when: {path: data.status, is: 20}
      action: pay
      fields: {orderId: data.orderSn, occurredAt: data.at}
    - tag: TRADE_STATUS
      when: {path: data.status, is: 40}
      action: receive
      fields: {orderId: data.orderSn}
    - tag: TRADE_STATUS
      when: {path: data.status, is: 90}
      action: cancel
      fields: {orderId: data.orderSn}
    - tag: TRADE_TIMEOUT
      action: close
      if_allowed: true
      fields: {orderId: data.orderSn, occurredAt: data.at}
    - tag: DELIVERY
      action: ship
      fields:
        orderId: data.orderSn
        packageId: data.no
        items: 'data.lines.#.{"sku":skuId,"quantity":num}'
    - tag: AFTER_SALE
      action: refund
      fields: {orderId: data.orderSn, refundId: data.no, amount: data.refundFee}
    - tag: TRADE_VIEWED
      action: ignore
