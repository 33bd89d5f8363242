-- Opens pay.py, types a line above the agent's, and prints what Neovim then shows, as JSON.

local function wait_for(what, read)
  local found
  assert(vim.wait(60000, function()
    found = read()
    return found ~= nil
  end, 50), "Neovim showed no " .. what)
  return found
end

local function first_lens()
  local lenses = vim.lsp.codelens.get({ bufnr = 0 })
  return lenses[1] and lenses[1].lens.command.title
end

local seen = {}
vim.lsp.handlers["window/showMessage"] = function(_, params)
  seen.story = params.message
end

vim.cmd.edit("pay.py")
seen.lens = wait_for("lens", first_lens)
vim.api.nvim_buf_set_lines(0, 1, 1, false, { "# 手で書いた" })
vim.api.nvim_win_set_cursor(0, { 1, 0 })
vim.lsp.codelens.run()
wait_for("story", function()
  return seen.story
end)

vim.cmd.normal("3GK")
seen.hover = wait_for("hover", function()
  local window = vim.b.lsp_floating_preview
  local buffer = window and vim.api.nvim_win_get_buf(window)
  return buffer and table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end)
io.stdout:write(vim.json.encode(seen))
