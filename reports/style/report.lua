-- Runs after Quarto's own filters.

local function typst(code)
  return pandoc.RawBlock("typst", code)
end

-- Typst would turn "--", "..." and "-1" into other signs, but it leaves a string alone.
-- A long word gets places to break, so that it stays on the page.
local function literal(word)
  local text = word.text
  local long = utf8.len(text) > 20 and not text:find("\u{a0}")
  if long or text:find("%p") then
    local quoted = '"' .. text:gsub('[\\"]', "\\%0") .. '"'
    return pandoc.RawInline("typst", (long and "#breakable(%s);" or "#%s;"):format(quoted))
  end
end

local function styled(div)
  for _, class in ipairs({ "caveat", "scope", "label", "verbatim" }) do
    if div.classes:includes(class) then
      return { typst("#report-" .. class .. "["), pandoc.Div(div.content), typst("]") }
    end
  end
end

-- How many characters fit across the page in a table, and the least that wrapped text gets.
local PAGE, NARROWEST = 96, 16

-- The characters that each column needs. A heading may wrap at its spaces.
local function needs(tbl)
  local widths = {}
  local function measure(rows, piece)
    for _, row in ipairs(rows) do
      for at, cell in ipairs(row.cells) do
        for text in pandoc.utils.stringify(cell.contents):gmatch(piece) do
          widths[at] = math.max(widths[at] or 0, utf8.len(text) + 2.5)
        end
      end
    end
  end
  measure(tbl.head.rows, "[^ ]+")
  for _, body in ipairs(tbl.bodies) do
    measure(body.body, ".+")
  end
  return widths
end

-- In a table too wide for the page, numbers keep their room and the long text columns share
-- the rest. If that is too little, the type shrinks.
local function fitted(tbl)
  local widths, long, total, room = needs(tbl), {}, 0, PAGE
  for at, spec in ipairs(tbl.colspecs) do
    widths[at] = widths[at] or 3
    total = total + widths[at]
    if spec[1] ~= "AlignRight" and widths[at] > NARROWEST then
      table.insert(long, at)
    else
      room = room - widths[at]
    end
  end
  local scale = 1
  if total > PAGE - 12 then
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
  return { typst(("#report-table(%.3f)["):format(scale)), tbl, typst("]") }
end

function Pandoc(doc)
  if quarto.doc.is_format("typst") then
    doc.blocks = doc.blocks:walk({ Div = styled, Table = fitted }):walk({ Str = literal })
    return doc
  end
end
