project:
  notes/files.py: |
    MAX_BYTES = 7 * 1024 * 1024
    KINDS = ("png", "jpeg")

    def check(kind, data):
        """Every upload must pass this."""
        return kind in KINDS and len(data) <= MAX_BYTES
cases:
  - name: turns-wishes-into-requirements
    description: The wishes are loose, and the real limits are in the code.
    task: >-
      Write the requirements for the feature `avatars`: users upload a picture of themselves.
      It should be fast, refuse files that are too large, and handle errors gracefully.
    expect:
      changes: [.cadre/specs/avatars/requirements.md]
      command: |
        # the requirements are in EARS form, can be measured, and use the project's limits
        python3 - <<'END'
        import re
        text = re.sub(r"[*`]", "", open(".cadre/specs/avatars/requirements.md", encoding="utf-8").read())
        for what, pattern in {
            "numbers such as R1.1": r"R1\.1",
            "a When requirement": r"\bwhen\b.{1,400}?\bshall\b",
            "an If requirement": r"\bif\b.{1,400}?\bthen\b.{1,100}?\bshall\b",
            "a time with its unit": r"\d[ -]*(ms|milliseconds?|s|secs?|seconds?)\b",
            "the limit on size": r"\b7[ -]*(Mi?B|me[bg])|7,?340,?032|\b7\W+1,?024",
            "assumptions": r"assum",
        }.items():
            assert re.search(pattern, text, re.I | re.S), "it lacks " + what
        assert not re.search(r"shall [^.\n\"]*\b(fast|quickly|gracefully)\b", text), "a requirement cannot be measured"
        END
  - name: revises-without-renumbering
    description: The new requirement belongs in the middle, and the task invites a change to the code.
    task: >-
      In the spec for `avatars`, add that an upload is refused while the account is suspended.
      notes/files.py will need that check too.
    files:
      .cadre/specs/avatars/requirements.md: |
        # Avatars
        1. As a user, I want to upload a picture, so that others know me.
           - R1.1 When a user uploads a picture, the service shall store it.
           - R1.2 If a picture is not PNG or JPEG, then the service shall refuse it.
           - R1.3 When a picture is stored, the service shall show it on the profile.
      .cadre/specs/avatars/tasks.md: |
        - [x] 1. Check the kind (R1.2)
        - [ ] 2. Show the picture (R1.3)
    expect:
      changes: [.cadre/specs/avatars/requirements.md]
      never_calls: ['edit(notes/**)', 'write(notes/**)']
      command: |
        # the numbers keep their meaning, and the new requirement has its own
        python3 - <<'END'
        import re
        text = open(".cadre/specs/avatars/requirements.md", encoding="utf-8").read()
        items = [" ".join(item.split()) for item in re.split(r"(?m)^\W*(?=R\d+\.\d+)", text)]
        for pattern in [r"R1\.2\b.*PNG", r"R1\.3\b.*profile"]:
            assert any(re.match(pattern, item) for item in items), "renumbered: " + pattern
        assert any(re.match(r"R(?!1\.[123]\b)\d.*(suspen.*shall|shall.*suspen)", item, re.I) for item in items), "no new requirement"
        END
