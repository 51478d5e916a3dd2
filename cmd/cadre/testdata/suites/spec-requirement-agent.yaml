turns-wishes-into-requirements:
  - write:
      .cadre/specs/avatars/requirements.md: |
        - **R1.1** When a user uploads a picture, the service shall show it within 2 seconds.
        - **R1.2** If a picture is over 7 MiB, then the service shall refuse it.

        Assumptions: the 2 seconds.
  - write:
      .cadre/specs/avatars/requirements.md: |
        - R1.1 When a user uploads a picture, the service shall show it within 2 seconds.
        - R1.2 If a picture is over 5 MB, then the service shall refuse it.

        Assumptions: the 2 seconds and the 5 MB.
    fails: it lacks the limit on size
revises-without-renumbering:
  - edit:
      - &add [.cadre/specs/avatars/requirements.md, '- R1.3', "- R1.4 While an account is suspended, the service shall refuse its uploads.\n   - R1.3"]
  - {edit: [*add, [notes/files.py, 'kind, data', 'kind, data, suspended']], fails: never_calls}
  - edit:
      - [.cadre/specs/avatars/requirements.md, '- R1.3', "- R1.3 While an account is suspended, the service shall refuse its uploads.\n   - R1.4"]
    fails: 'AssertionError: renumbered'
