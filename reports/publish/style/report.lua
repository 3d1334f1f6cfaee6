-- Lays out tables and, for the PDF, keeps text literal. It runs after Quarto's own filters.

-- In characters: the width of a page and of a phone, a cell's padding, the least that wrapped text
-- gets on paper, and the most that stays unbroken on a screen.
local PAGE, PHONE, PADDING, NARROWEST, UNWRAPPED = 104, 46, 2.2, 28, 18
local stringify = pandoc.utils.stringify

local function rows_of(tbl)
  return tbl.bodies[1] and tbl.bodies[1].body or {}
end

-- The width that each column needs, and their sum. A heading may wrap.
local function needs(tbl)
  local widths, total = {}, 0
  local function measure(rows, piece)
    for _, row in ipairs(rows) do
      for at, cell in ipairs(row.cells) do
        local letter = tbl.colspecs[at][1] == "AlignRight" and 1 or 1.1 -- Wider than a digit.
        for text in (cell.col_span == 1 and stringify(cell.contents) or ""):gmatch(piece) do
          widths[at] = math.max(widths[at] or 0, pandoc.layout.real_length(text) * letter + PADDING)
        end
      end
    end
  end
  measure(tbl.head.rows, "[^ -]+.?")
  measure(rows_of(tbl), ".+")
  for at = 1, #tbl.colspecs do
    widths[at] = widths[at] or PADDING
    total = total + widths[at]
  end
  return widths, total
end

-- A long first column that repeats, such as the model, becomes subheadings.
local function with_subheadings(tbl)
  local widths = needs(tbl)
  local rows, firsts, runs = rows_of(tbl), {}, 0
  for at, row in ipairs(rows) do
    firsts[at] = stringify(row.cells[1].contents)
    runs = runs + (firsts[at] == firsts[at - 1] and 0 or 1)
  end
  if #widths < 4 or widths[1] < 22 or 2 * runs > #rows or #tbl.head.rows ~= 1
    or tbl.classes:includes("listed") then
    return tbl
  end
  local heading, laid = stringify(tbl.head.rows[1].cells:remove(1).contents), pandoc.List()
  for at, row in ipairs(rows) do
    if firsts[at] ~= firsts[at - 1] then
      local title = pandoc.Plain(pandoc.Emph(heading .. " " .. firsts[at]))
      laid:insert(pandoc.Row({ pandoc.Cell(title, "AlignLeft", 1, #widths - 1) }))
    end
    row.cells:remove(1)
    laid:insert(row)
  end
  tbl.colspecs:remove(1)
  tbl.bodies[1].body = laid
  return tbl
end

-- Sets the last `count` columns, which hold long text, under the rest of their row.
local function with_details(tbl, count)
  tbl.classes:insert("listed")
  if count == 0 then
    return tbl
  end
  local width, headings, laid = #tbl.colspecs - count, {}, pandoc.List()
  for at = 1, count do
    headings[at] = stringify(tbl.head.rows[1].cells:remove(width + 1).contents) .. ":"
    tbl.colspecs:remove()
  end
  for _, row in ipairs(rows_of(tbl)) do
    local lines, was_short = pandoc.Inlines({}), false
    for at, heading in ipairs(headings) do
      local text = pandoc.utils.blocks_to_inlines(row.cells:remove(width + 1).contents)
      local short = #stringify(text) <= UNWRAPPED
      if at > 1 then
        lines:insert(short and was_short and pandoc.Str("\u{2003}") or pandoc.LineBreak())
      end
      lines:extend({ pandoc.Emph(heading), pandoc.Space() })
      lines:extend(text)
      was_short = short
    end
    lines:insert(pandoc.RawInline("typst", "#v(4pt)"))
    -- On paper the first cell spans both rows, so that no page ends between them.
    local beside = quarto.doc.is_format("typst") and width > 2 and 1 or 0
    row.cells[1].row_span = 1 + beside
    local cell = pandoc.Cell(pandoc.Plain(lines), "AlignLeft", 1, width - beside)
    laid:extend({ row, pandoc.Row({ cell }, { class = "details" }) })
  end
  tbl.bodies[1].body = laid
  tbl.classes:insert("detailed")
  return tbl
end

local function read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("a")
  file:close()
  return text
end

-- The rest of a long table's rows go into the page as data, for filter.js.
local function filterable(div)
  if not div.classes:includes("filterable") then
    return nil
  end
  local details = tonumber(div.attributes.details)
  local content = div.content:walk({ Table = function(tbl) return with_details(tbl, details) end })
  if not quarto.doc.is_format("html") then
    return content
  end
  local scripts = '<script type="application/json">%s</script>\n<script>\n%s</script>'
  content:insert(pandoc.RawBlock("html", scripts:format(read(div.attributes.rows), read("style/filter.js"))))
  return pandoc.Div(content, { class = "filterable" })
end

local function typst(code)
  return pandoc.RawBlock("typst", code)
end

-- Typst would turn "--", "..." and "-1" into other signs, but it leaves a string alone.
-- A word of over `longest` characters gets places to break, so that it stays on the page.
local function literal(longest)
  return function(word)
    local text = word.text
    local long = utf8.len(text) > longest and not text:find("\u{a0}")
    if long or text:find("%p") then
      local quoted = '"' .. text:gsub('[\\"]', "\\%0") .. '"'
      return pandoc.RawInline("typst", (long and "#breakable(%s);" or "#%s;"):format(quoted))
    end
  end
end

local function styled(div)
  for _, class in ipairs({ "caveat", "scope", "label", "verbatim" }) do
    if div.classes:includes(class) then
      return { typst("#report-" .. class .. "["), pandoc.Div(div.content), typst("]") }
    end
  end
end

-- In a table too wide for the page, numbers keep their room and the long text columns share
-- the rest. If that is too little, the type shrinks.
local function fitted(tbl)
  local widths, total = needs(tbl)
  local long, room, scale = {}, PAGE, 1
  for at, spec in ipairs(tbl.colspecs) do
    if spec[1] ~= "AlignRight" and widths[at] > NARROWEST then
      table.insert(long, at)
    else
      room = room - widths[at]
    end
  end
  if tbl.classes:includes("detailed") and total <= PAGE then
    local first = math.min(widths[1], NARROWEST) / PAGE -- The details get all the rest.
    for at, spec in ipairs(tbl.colspecs) do
      tbl.colspecs[at] = { spec[1], at == 1 and first or (1 - first) * widths[at] / (total - widths[1]) }
    end
  elseif total > PAGE - 20 then
    table.sort(long, function(a, b) return widths[a] < widths[b] end)
    for rank, at in ipairs(long) do
      widths[at] = math.min(widths[at], math.max(NARROWEST, room / (#long - rank + 1)))
      room = room - widths[at]
    end
    scale = math.min(1, PAGE / (PAGE - room))
    for at, spec in ipairs(tbl.colspecs) do
      tbl.colspecs[at] = { spec[1], widths[at] / (PAGE - room) }
    end
  end
  -- Only a table of many lines may run on to the next page.
  local lines = #rows_of(tbl) * (1 + math.max(0, total - PAGE) / NARROWEST)
  local opening = ("#report-table(%.3f, %s)["):format(scale, lines > 14 or tbl.classes:includes("detailed"))
  return { typst(opening), tbl:walk({ Str = literal(NARROWEST - 8) }), typst("]") }
end

-- Tells the style sheet how narrow a table can be, with its long text wrapped. On a phone, a wide
-- table shows each row as a card, in which a cell carries its heading.
local function labelled(tbl)
  local widths, total = needs(tbl)
  local long, least = {}, 0
  for at, spec in ipairs(tbl.colspecs) do
    long[at] = widths[at] > UNWRAPPED and spec[1] ~= "AlignRight"
    least = least + (long[at] and UNWRAPPED or widths[at])
  end
  tbl.attr.attributes.style = ("--digits: %.0f"):format(least)
  local wide = total >= PHONE and #tbl.head.rows == 1
  if wide then
    tbl.classes:insert("wide")
  end
  for _, row in ipairs(rows_of(tbl)) do
    for at, cell in ipairs(row.cells) do
      if wide and cell.col_span == 1 and stringify(cell.contents) ~= "" then
        cell.attr.attributes["data-heading"] = stringify(tbl.head.rows[1].cells[at].contents)
      end
      if long[at] or cell.col_span > 1 then
        cell.attr.classes:insert("long")
      end
    end
  end
  for _, row in ipairs(tbl.head.rows) do
    for at, cell in ipairs(row.cells) do
      if long[at] then
        cell.attr.classes:insert("long")
      end
    end
  end
  return tbl
end

function Pandoc(doc)
  doc.blocks = doc.blocks:walk({ Div = filterable }):walk({ Table = with_subheadings })
  if quarto.doc.is_format("typst") then
    doc.blocks = doc.blocks:walk({ Div = styled, Table = fitted }):walk({ Str = literal(36) })
  elseif quarto.doc.is_format("html") then
    doc.blocks = doc.blocks:walk({ Table = labelled })
  end
  return doc
end
