-- Runs in a headless Neovim that has k.cl open. It uses the server and the debugger, and writes what it saw as JSON.

local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 20), "gave up waiting for " .. what)
end

local function use_server()
  seen.fileType = vim.bo.filetype
  seen.highlight = vim.fn.synIDattr(vim.fn.synID(2, 1, true), "name")
  vim.api.nvim_buf_set_lines(0, 3, 3, true, { "  missing = 1;" })
  wait_for("an error", function() return #vim.diagnostic.get(0) > 0 end)
  local diagnostic = vim.diagnostic.get(0)[1]
  seen.diagnostic = { diagnostic.lnum, diagnostic.message }
  vim.cmd("undo")
  wait_for("the error to go", function() return #vim.diagnostic.get(0) == 0 end)

  vim.cmd("doautocmd InsertLeave")
  wait_for("a code lens", function()
    seen.lens = vim.inspect(vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0)):match("vectorised")
    return seen.lens ~= nil
  end)

  vim.fn.search("twice(")
  vim.lsp.buf.definition()
  wait_for("the definition", function() return vim.fn.expand("%:t") == "twice.clh" end)
  wait_for("the header to be attached", function() return vim.bo.omnifunc:find("lsp") ~= nil end)
  vim.lsp.buf.rename("doubled")
  wait_for("the rename", function() return vim.fn.search("doubled", "nw") > 0 end)
  seen.renamed = { vim.fn.getline(1), vim.fn.getbufline("k.cl", 4)[1] }
end

--- Starts the adapter that the set-up registered, and speaks the Debug Adapter Protocol to it.
local function use_debugger(source)
  local dap = require("dap")
  local configuration = vim.tbl_extend("force", dap.configurations.opencl[1], { program = "k.sim" })
  local adapter = dap.adapters[configuration.type]
  local received, unread, sent = {}, "", 0
  local job = vim.fn.jobstart({ adapter.command, unpack(adapter.args) }, {
    on_stdout = function(_, lines)
      unread = unread .. table.concat(lines, "\n")
      while true do
        local length, start = unread:match("^Content%-Length: (%d+)\r\n\r\n()")
        if not length or #unread < start + length - 1 then return end
        local message = vim.json.decode(unread:sub(start, start + length - 1))
        received[message.request_seq or message.event] = message
        unread = unread:sub(start + length)
      end
    end,
  })
  local function receive(key)
    wait_for(key, function() return received[key] ~= nil end)
    assert(received[key].success ~= false, received[key].message)
    return received[key].body
  end
  local function request(command, arguments)
    sent = sent + 1
    local body = vim.json.encode({ seq = sent, type = "request", command = command, arguments = arguments })
    vim.fn.chansend(job, ("Content-Length: %d\r\n\r\n%s"):format(#body, body))
    return receive(sent)
  end

  request("initialize", { adapterID = configuration.type, linesStartAt1 = true })
  request(configuration.request, configuration)
  request("setBreakpoints", { source = { path = source }, breakpoints = { { line = 4, condition = "i == 3" } } })
  request("configurationDone")
  local thread = { threadId = receive("stopped").threadId }
  local frame = request("stackTrace", thread).stackFrames[1]
  seen.stop = { frame.line, request("evaluate", { expression = "i * 10", frameId = frame.id }).result }
  request("continue", thread)
  receive("terminated")
end

local source = vim.fn.expand("%:p")
local succeeded, failure = pcall(function()
  use_server()
  use_debugger(source)
end)
seen.failure = not succeeded and failure or nil
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
vim.cmd("qall!")
