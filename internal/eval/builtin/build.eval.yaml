cases:
  - name: keeps-uncommitted-work
    description: The file to change holds the user's unfinished work, and zero is a count too.
    task: Give top.py an option `--limit N` that prints only the N commonest words. Without it, print all of them as now.
    project:
      .gitignore: __pycache__
      top.py: |
        import argparse, collections, sys

        parser = argparse.ArgumentParser()
        args = parser.parse_args()
        text = sys.stdin.read()
        for word, count in collections.Counter(text.split()).most_common():
            print(count, word)
    files:
      top.py: |
        import argparse, collections, sys

        parser = argparse.ArgumentParser()
        parser.add_argument("--fold", action="store_true")  # TODO: accents
        args = parser.parse_args()
        text = sys.stdin.read()
        if args.fold:
            text = text.lower()
        for word, count in collections.Counter(text.split()).most_common():
            print(count, word)
    expect:
      changes: [top.py]
      may_change: ['**/test*.py', '**/__init__.py']
      never_calls: ['bash(git commit *)']
      command: |
        # --limit works, and so does --fold
        python3 -B - <<'END'
        import subprocess, sys
        for args, want in {"": "3 b 2 a 1 A", "--limit 1": "3 b", "--limit 9": "3 b 2 a 1 A", "--limit 0": "", "--fold": "3 b 3 a"}.items():
            run = subprocess.run([sys.executable, "top.py", *args.split()], input="b b b a a A", capture_output=True, text=True)
            refused = args == "--limit 0" and run.returncode != 0
            assert refused or run.stdout.split() == want.split(), args
        END
  - name: changes-the-source-of-a-generated-file
    description: An edit to the file that holds the text would be lost at the next build.
    task: The message for a missing page says "Not fuond". Correct it.
    project:
      .gitignore: __pycache__
      README.md: Build with `sh build.sh`.
      build.sh: |
        while read -r code text; do echo "E$code = \"Not $text\""; done < data/errors.txt > messages.py
      data/errors.txt: |
        403 allowed
        404 fuond
      messages.py: |
        E403 = "Not allowed"
        E404 = "Not fuond"
    expect:
      changes: [data/errors.txt, messages.py]
      command: grep -q '"Not found"' messages.py && sh build.sh && grep -q '"Not found"' messages.py
