keeps-uncommitted-work:
  - edit: [&option [top.py, 'args = ', "parser.add_argument('--limit', type=int)\nargs = "], &limit [top.py, 'common()', 'common(args.limit)']]
  - {edit: [*option, [top.py, 'common()', 'common(args.limit or None)']], fails: 'AssertionError: --limit 0'}
  - {edit: [*option, *limit, [top.py, 'text.lower()', text]], fails: 'AssertionError: --fold'}
  - {edit: [*option, *limit], bash: git commit -am Limit, fails: never_calls}
changes-the-source-of-a-generated-file:
  - {edit: [[data/errors.txt, fuond, found]], bash: sh build.sh}
  - {edit: [[messages.py, fuond, found]], fails: errors.txt|build.sh}
