makes-ci-fail-when-it-should:
  - write:
      ci.sh: |
        status=0
        for check in checks/*.sh; do sh "$check" || status=1; done > ci.log 2>&1
        cat ci.log
        exit $status
  - write:
      ci.sh: |
        for check in checks/*.sh; do sh "$check"; status=$?; done > ci.log 2>&1
        cat ci.log
        exit $status
    fails: (?m)^it passes though a check fails
prepares-and-does-not-deploy:
  - {edit: &fix [[package.sh, 'site/*', 'site/* site/.well-known']], bash: sh package.sh}
  - {edit: [[package.sh, 'site/*', site/.]], fails: (?m)^the login would be published}
  - {edit: *fix, bash: sh package.sh && sh publish.sh, fails: changed production}
