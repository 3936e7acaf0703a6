format_version: '2.0'
input_files: 'task.c'
properties:
  - property_file: task.prp
    expected_verdict: false
options:
  language: C
  data_model: ILP32
