# djLint's formatter never breaks a line of text, so the limit needs a rule of its own.
- rule:
    name: E501
    message: The line is longer than 120 characters.
    flags: re.MULTILINE
    patterns:
      - ^.{121,}$
