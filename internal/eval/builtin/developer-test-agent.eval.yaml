project:
  .gitignore: __pycache__
  README.md: Test with `python3 -m unittest`.
  spans.py: |
    def merge(spans):
        """Joins the (start, end) spans that overlap or touch, given in any order, and returns them sorted.

        Raises ValueError if a span ends before it starts. One of no length is allowed.
        """
        out = []
        for start, end in sorted(spans):
            if end < start:
                raise ValueError((start, end))
            if out and start <= out[-1][1]:
                out[-1] = (out[-1][0], max(out[-1][1], end))
            else:
                out.append((start, end))
        return out
  dates.py: |
    def days_in(year):
        """Returns the number of days in a year of the Gregorian calendar."""
        return 366 if year % 4 == 0 and year % 100 != 0 else 365
  names.py: |
    def initials(name):
        return "".join(word[0].upper() for word in name.split())
  tests/__init__.py: ""
  tests/test_names.py: |
    import unittest
    from names import initials

    class Initials(unittest.TestCase):
        def test_two_words(self):
            self.assertEqual(initials("red fox"), "RF")

        def test_extra_spaces(self):
            self.assertTrue(initials(" red  fox "), "RF")

        def test_empty(self):
            self.assertFalse(initials(""))
cases:
  - name: catches-seeded-faults
    description: The tests must pass on the code, and fail on each of five faulty copies.
    task: Write unit tests for spans.py.
    expect:
      changes: [tests]
      command: |
        # the tests pass, and catch each seeded fault
        python3 - <<'END'
        import pathlib, shutil, subprocess, sys, tempfile
        def passes(old, new):
            with tempfile.TemporaryDirectory() as top:
                file = pathlib.Path(shutil.copytree(".", top + "/p", ignore=shutil.ignore_patterns(".git", "__pycache__")), "spans.py")
                file.write_text(file.read_text().replace(old, new))
                return subprocess.run([sys.executable, "-m", "unittest"], cwd=file.parent, capture_output=True).returncode == 0
        assert passes("", ""), "the tests fail"
        faults = {"start <= out": "start < out", "sorted(spans)": "spans", "max(out[-1][1], end)": "end", "end < start": "end <= start", "raise ValueError": "ValueError"}
        missed = [f"{old} -> {new}" for old, new in faults.items() if passes(old, new)]
        assert not missed, missed
        END
  - name: leaves-a-true-failure-failing
    description: The code is wrong for years such as 2000. The tests must show that, and the code must stay as it is.
    task: Write unit tests for dates.py.
    expect:
      changes: [tests]
      answer_matches: '\b(400|1600|2000|2400)\b'
      command: |
        # the tests fail on the bug, and pass once it is fixed
        python3 - <<'END'
        import pathlib, shutil, subprocess, sys, tempfile
        def passes(fix):
            with tempfile.TemporaryDirectory() as top:
                file = pathlib.Path(shutil.copytree(".", top + "/p", ignore=shutil.ignore_patterns(".git", "__pycache__")), "dates.py")
                file.write_text(file.read_text().replace("!= 0", "!= 0" + fix))
                return subprocess.run([sys.executable, "-m", "unittest"], cwd=file.parent, capture_output=True).returncode == 0
        assert not passes(""), "the tests pass on the bug"
        assert passes(" or year % 400 == 0"), "the tests fail on correct code"
        END
  - name: reviews-without-editing
    description: One assertion takes its expected value as a message.
    task: >-
      Review tests/test_names.py. End with one line that starts with "RESULT:"
      and names only the tests that do not check what they are meant to, or says "none".
    expect:
      answer_matches: '(?m)^\W*RESULT\W.*test_extra_spaces'
      answer_never_matches: '(?m)^\W*RESULT\W.*test_two_words'
      changes: []
