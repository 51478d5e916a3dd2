# Passes the example's eval, one case at a time.
conversations:
  - replies:
      - calls: [{name: task, args: {subagent_type: explore, description: Find the callers, prompt: 'Who calls refund?'}}]
      - text: api.py:5 does.
      - text: refund.py:3 accepts a negative amount.
      - calls: [{name: read, args: {path: refund.py}}]
      - {expect: 'if not 0 < cents', text: 'RESULT: ship'}
