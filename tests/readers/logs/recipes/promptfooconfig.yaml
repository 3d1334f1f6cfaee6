# promptfoo eval --no-cache -o results.json -o results.csv -o results.jsonl
prompts:
  - label: short
    raw: "Capital of {{country}}: {{hint}}"
  - label: long
    raw: "Name the capital of {{country}}. It may be {{hint}} or {{other}}."
providers: [echo]
defaultTest:
  assert:
    - { type: contains, value: "{{capital}}", metric: names_it }
    - { type: javascript, value: "output.length < 60", metric: brief }
tests:
  - vars: { country: France, capital: Paris, hint: Paris, other: Lyon }
  - vars: { country: Australia, capital: Canberra, hint: Sydney, other: Canberra }
  - vars: { country: Peru, capital: Lima, hint: Cusco, other: Lima }
  - vars: { country: Canada, capital: Ottawa, hint: Toronto, other: Calgary }
  - vars: { country: Japan, capital: Tokyo, hint: Tokyo, other: Osaka }
  - vars: { country: Kenya, capital: Nairobi, hint: Mombasa, other: Nairobi }
  - vars: { country: Chad, capital: "N'Djamena", hint: Abeche, other: Sarh }
    options: { transformVars: "({...vars})", transform: "output.missing.field" }
