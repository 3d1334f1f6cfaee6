// The look of the PDF. Quarto puts this file in place of its own title block.

#let rule = 0.7pt + luma(30)

#let breakable(word) = word.clusters().chunks(6).map(array.join).join(box())
#let report-caveat(body) = block(
  width: 100%, inset: (left: 9pt, y: 3pt), stroke: (left: 2pt + luma(140)), body,
)
#let report-scope(body) = block(below: 1.2em, text(size: 9.5pt, fill: luma(80), body))
#let report-label(body) = block(sticky: true, below: 0.5em, text(size: 9.5pt, strong(body)))
#let report-verbatim(body) = block(width: 100%, inset: 7pt, fill: luma(245), {
  set text(font: "DejaVu Sans Mono", size: 7.5pt, hyphenate: false)
  set par(justify: false)
  body
})
#let report-table(scale, long, body) = block(breakable: long, stroke: (y: rule), {
  set text(size: 9pt * scale, number-width: "tabular", hyphenate: false)
  set par(justify: false, leading: 0.45em)
  body
})

#set document(date: none)
#set text(font: "Libertinus Serif", size: 11pt, lang: "en", hyphenate: false)
#set par(leading: 0.62em, spacing: 1em)
#set table(inset: (x: 0.5em, y: 3.5pt), stroke: none)
#set table.cell(breakable: false)
#set table.hline(stroke: 0.4pt + luma(30))
#show table.cell.where(y: 0): set text(weight: "semibold")

#show heading: set block(above: 1.6em, below: 0.8em)
#show heading.where(level: 1): set text(size: 19pt)
#show heading.where(level: 1): set par(leading: 0.45em)
#show heading.where(level: 2): set text(size: 13.5pt)
#show heading.where(level: 3): set text(size: 11.5pt)

#show figure: set block(above: 1.4em, below: 1.4em)
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show figure.caption: it => block(width: 100%, sticky: it.position == top, {
  set align(left)
  set text(size: 9.5pt)
  set par(leading: 0.5em)
  strong[#it.supplement #context it.counter.display(it.numbering).]
  [ ]
  it.body
})
