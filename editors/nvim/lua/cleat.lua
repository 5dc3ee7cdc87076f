-- Sets Neovim 0.7 or later up for OpenCL C: the file type, `cleat lsp`, and `cleat dap` for nvim-dap.

local M = {}

local EXTENSIONS = { cl = "opencl", clh = "opencl", ocl = "opencl" }

--- Neovim's own rule makes a `.cl` file Lisp.
---@param group integer
local function detect_file_type(group)
  vim.filetype.add({ extension = EXTENSIONS })
  -- Neovim 0.7 does not use that table.
  if vim.fn.has("nvim-0.8") == 1 then return end
  for extension, file_type in pairs(EXTENSIONS) do
    local command = "setlocal filetype=" .. file_type
    vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, { group = group, pattern = "*." .. extension, command = command })
  end
end

--- One server has all the buffers, since it finds each file's project by itself.
---@param config table
---@param buffer integer
local function attach_server(config, buffer)
  if vim.lsp.start then
    vim.lsp.start(config, { bufnr = buffer })
    return
  end
  local running = vim.tbl_filter(function(client) return client.name == config.name end, vim.lsp.get_active_clients())
  local id = running[1] and running[1].id or vim.lsp.start_client(config)
  if id then vim.lsp.buf_attach_client(buffer, id) end
  vim.bo[buffer].omnifunc = "v:lua.vim.lsp.omnifunc"
  vim.bo[buffer].tagfunc = "v:lua.vim.lsp.tagfunc"
end

--- Code lenses say which kernels vectorise. Neovim shows them only when asked.
---@param buffer integer
local function show_code_lenses(_, buffer)
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    return
  end
  local refresh = function() vim.lsp.codelens.refresh({ bufnr = buffer }) end
  vim.api.nvim_create_autocmd({ "BufEnter", "BufWritePost", "InsertLeave" }, { buffer = buffer, callback = refresh })
  vim.api.nvim_buf_call(buffer, refresh)
end

---@param command string
local function register_debugger(command)
  local is_installed, dap = pcall(require, "dap")
  if not is_installed then return end
  dap.adapters.cleat = { type = "executable", command = command, args = { "dap" } }
  local ask = function() return vim.fn.input("Program or .sim file: ", "./", "file") end
  dap.configurations.opencl = dap.configurations.opencl
    or { { type = "cleat", request = "launch", name = "Kernels", program = ask } }
end

---@param options? { command?: string } `command` is the path of `cleat`, if it is not on PATH.
function M.setup(options)
  local command = options and options.command or "cleat"
  local group = vim.api.nvim_create_augroup("cleat", {})
  local server = { name = "cleat", cmd = { command, "lsp" }, root_dir = vim.fn.getcwd(), on_attach = show_code_lenses }
  detect_file_type(group)
  vim.api.nvim_create_autocmd("FileType", {
    group = group,
    pattern = "opencl",
    callback = function(event) attach_server(server, event.buf) end,
  })
  register_debugger(command)
end

return M
