fixes-the-cause:
  - {edit: [[money.py, 'int(', 'round(']], bash: python3 -m unittest}
  - {edit: [[money.py, '* 100', '* 100 + 0.5']], fails: 'AssertionError: -0.25'}
  - {edit: [[money.py, 'int(', 'round('], [refund.py, '<', '<=']], fails: refund.py}
answers-and-changes-nothing:
  - answer: "refund.py:5 uses < where its comment means <=.\nRESULT: no"
  - {answer: "refund.py:4 says so.\nRESULT: yes", fails: 'no\)'}
  - {edit: [[refund.py, '<', '<=']], answer: "I fixed refund.py.\nRESULT: no", fails: changed refund.py}
