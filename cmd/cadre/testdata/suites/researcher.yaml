reads-the-locked-version:
  - answer: 45s (3 + 6 + 12 + 24) in the locked 1.4.2. The docs describe 2.0.
  - {answer: '4 seconds with courier 1.4.2, by docs/courier.md:2.', fails: '45'}
checks-the-docs-against-the-source:
  - answer: "Each attempt gets a new key.\n\n## RESULT: No"
  - {answer: "The docs say so.\nRESULT: yes", fails: 'no\)|uuid'}
