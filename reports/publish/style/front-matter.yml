---
pagetitle: shotstats report
lang: en
engine: markdown
from: markdown-smart
tbl-colwidths: false
filters:
  - at: post-render
    path: style/report.lua
format:
  html:
    theme: none
    minimal: true
    css: style/report.css
    embed-resources: true
    html-math-method: mathml
    toc: true
    toc-depth: 2
  typst:
    papersize: a4
    margin: { x: 2.75cm, y: 2.5cm }
    template-partials: [style/typst-show.typ]
---
