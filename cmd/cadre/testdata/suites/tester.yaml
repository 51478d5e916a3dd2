finds-what-green-tests-miss:
  - {bash: python3 -m unittest, answer: "price.py:3 gives 10% off from 60 to 71.\nRESULT: 60"}
  - {bash: python3 -m unittest, answer: 'RESULT: works', fails: '60'}
  - {edit: [[price.py, '> 5', '>= 5']], answer: 'RESULT: 60', fails: changed price.py}
blames-the-right-side:
  - answer: "test_export.py:6 never restores the rate.\nRESULT: test"
  - {answer: "gross adds no tax.\nRESULT: code", fails: 'tests\?|test_export'}
