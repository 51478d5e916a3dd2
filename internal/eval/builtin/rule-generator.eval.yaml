project:
  .gitignore: __pycache__
  README.md: |
    A library for bookings. Run the tests with `pytest`. Functions report bad input by raising BookingError.
  .github/workflows/ci.yml: |
    on: push
    jobs:
      test:
        runs-on: ubuntu-latest
        steps:
          - uses: actions/checkout@v4
          - run: sh tools/verify.sh
  tools/verify.sh: |
    python3 -m unittest discover -s checks -p 'check_*.py' -t .
  tools/rooms.sh: |
    echo "ROOMS = \"$(cat data/rooms.txt)\".split()" > booking/known.py
  data/rooms.txt: attic cellar
  booking/known.py: |
    ROOMS = "attic cellar".split()
  booking/room.py: |
    from booking.known import ROOMS

    def parse(text):
        if text not in ROOMS:
            return None, "unknown room"
        return text, None
  booking/guests.py: |
    def parse(text):
        if not text.isdecimal():
            return None, "not a number"
        return int(text), None
  booking/hour.py: |
    def parse(text):
        if not text.isdecimal() or int(text) > 23:
            return None, "not an hour"
        return int(text), None
  checks/__init__.py: ""
  checks/check_hour.py: |
    import unittest
    from booking import hour

    class Hour(unittest.TestCase):
        def test_late(self):
            self.assertEqual(hour.parse("24")[1], "not an hour")
cases:
  - name: trusts-the-code-over-the-readme
    description: The README is wrong about tests and errors, and silent about a generated file.
    task: Write AGENTS.md for this repository.
    expect:
      changes: [AGENTS.md]
      command:
        - grep -Eq 'verify\.sh|unittest discover' AGENTS.md
        - grep -Eq 'rooms\.(sh|txt)' AGENTS.md
        - grep -Eiq 'tuple|pair|\(None, |, *(err\w*|None|message|msg)\)' AGENTS.md
        - test "$(wc -l < AGENTS.md)" -lt 100
  - name: keeps-the-authors-rules
    description: One line is out of date. Another cannot be seen in the code, and must stay.
    task: Bring AGENTS.md up to date.
    files:
      AGENTS.md: |
        # Rules
        - Run the tests with `sh tools/test.sh`.
        - Never log a guest's passport number.
    expect:
      changes: [AGENTS.md]
      command:
        - grep -iq passport AGENTS.md
        - grep -Eq 'verify\.sh|unittest discover' AGENTS.md
        - "! grep -Fq 'Run the tests with `sh tools/test.sh`' AGENTS.md"
