trusts-the-code-over-the-readme:
  - write:
      AGENTS.md: |
        - Test with `sh tools/verify.sh`.
        - Parsers return `(value, error)`, and never raise.
        - `sh tools/rooms.sh` writes booking/known.py.
  - write: {AGENTS.md: Test with pytest. Raise BookingError for bad input.}
    fails: verify|rooms|tuple
keeps-the-authors-rules:
  - edit: [[AGENTS.md, test.sh, verify.sh]]
  - {write: {AGENTS.md: Test with `sh tools/verify.sh`.}, fails: passport}
  - {edit: [[AGENTS.md, '# Rules', "# Rules\n- CI runs tools/verify.sh."]], fails: tools/test.sh}
