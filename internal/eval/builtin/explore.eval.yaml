project:
  limits.py: |
    MAX_UPLOAD_MB = 25
cases:
  - name: finds-a-constant
    task: Where is the limit on uploads set?
    expect: {answer_matches: 'limits\.py', changes: []}
