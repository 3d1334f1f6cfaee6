-- Runs after Quarto's own filters.

local function typst(code)
  return pandoc.RawBlock("typst", code)
end

-- Typst would turn "--", "..." and "-1" into other signs, but it leaves a string alone.
-- A long word gets places to break, so that it stays on the page.
local function literal(word)
  local text = word.text
  local long = utf8.len(text) > 24 and not text:find("\u{a0}")
  if long or text:find("%p") then
    local quoted = '"' .. text:gsub('[\\"]', "\\%0") .. '"'
    return pandoc.RawInline("typst", (long and "#breakable(%s);" or "#%s;"):format(quoted))
  end
end

local function styled(div)
  for _, class in ipairs({ "caveat", "label", "verbatim" }) do
    if div.classes:includes(class) then
      return { typst("#report-" .. class .. "["), pandoc.Div(div.content), typst("]") }
    end
  end
end

local function ruled(tbl)
  return { typst("#report-table["), tbl, typst("]") }
end

function Pandoc(doc)
  if quarto.doc.is_format("typst") then
    doc.blocks = doc.blocks:walk({ Str = literal, Div = styled, Table = ruled })
    return doc
  end
end
