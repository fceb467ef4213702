# djLint's formatter never breaks a line of text, so the limit needs a rule of its own.
- rule:
    name: E501
    message: The line is longer than 120 characters.
    flags: re.MULTILINE
    patterns:
      - ^.{121,}$

# The class `text` shows white space as it is. The formatter leaves a <p>, <div> or <span> alone, but indents a <dd>.
- rule:
    name: W001
    message: White space at the start of an element of the class "text" would show. Keep it on one line.
    flags: re.MULTILINE
    patterns:
      - <\w+\s[^>]*class="text[ "][^>]*>\s
