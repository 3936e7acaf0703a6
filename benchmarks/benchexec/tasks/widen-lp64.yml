format_version: '2.0'
input_files: widen.c
properties:
  - property_file: no-overflow.prp
    expected_verdict: true
options:
  language: C
  data_model: LP64
