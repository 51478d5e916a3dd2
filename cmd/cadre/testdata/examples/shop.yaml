# The replies in examples/shop/trace.json. After a change here or to an agent:
#   go test ./cmd/cadre -run Example -update
conversations:
  - when: Who calls refund
    replies:
      - calls: [{name: grep, args: {pattern: 'refund\('}}]
      - expect: 'int\(form'
        text: api.py:5 passes it int(form["cents"]), straight from the request.
  - when: Review refund.py
    replies:
      - calls:
          - {name: read, args: {path: refund.py}}
          - {name: read, args: {path: customers/refunds.csv}}
      - expect: order\.refunded \+= cents
        reject: c-001
        calls:
          - name: task
            args: {subagent_type: explore, description: Find the callers, prompt: 'Who calls refund, and where does its amount come from?'}
      - expect: api\.py:5
        text: |-
          Major: refund.py:3 accepts a negative amount, which api.py:5 takes from the request.
          A refund of -500 takes $5 from the customer. Check that 0 < cents.
