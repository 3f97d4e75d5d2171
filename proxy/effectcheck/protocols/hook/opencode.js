// Written by `effectcheck wrap --hooks`, and removed by `effectcheck unwrap`.
// opencode has no command hooks, so this plugin runs `effectcheck hook` as other coding agents do.
import { execFile, spawnSync } from "node:child_process"

const SETTINGS = __SETTINGS__

export const EffectCheck = async ({ client, directory }) => {
  const tools = new RegExp(SETTINGS.matcher)
  const parents = new Map() // a subagent's calls count as its parent's
  const prompts = new Map() // by session, the agent and the model of its last prompt
  const held = new Set()
  const unanswered = new Set() // held, and the model has yet to take its turn
  let formats = false

  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id)
  const options = (moment) => ({ cwd: directory, timeout: SETTINGS.seconds[moment] * 1000, encoding: "utf8" })
  const payload = (id, more) => JSON.stringify({ session_id: rootOf(id), cwd: directory, formats, ...more })

  function notify(message) {
    client.app.log({ body: { service: "effectcheck", level: "warn", message } }).catch(() => {})
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  function answerOf(error, stdout) {
    try {
      if (error) throw error
      const answer = JSON.parse(stdout || "{}")
      if (answer.systemMessage) notify(answer.systemMessage)
      return answer
    } catch (cause) {
      notify(`effectcheck could not be run, so nothing is checked: ${cause.message}`)
      return {}
    }
  }

  function ask(moment, call, more) {
    const [program, ...argv] = SETTINGS.commands[moment]
    const input = payload(call.sessionID, { tool_name: call.tool, tool_use_id: call.callID, ...more })
    return new Promise((resolve) => {
      const child = execFile(program, argv, options(moment), (error, stdout) => resolve(answerOf(error, stdout)))
      child.stdin?.on("error", () => {}).end(input)
    })
  }

  // Nothing waits for a plugin at the end of a turn. So ask without yielding, and add the objection
  // as a message before opencode looks for one.
  async function stop(id) {
    const [program, ...argv] = SETTINGS.commands.stop
    const input = payload(id, { stop_hook_active: held.has(id) })
    const done = spawnSync(program, argv, { ...options("stop"), input })
    const { reason } = answerOf(done.error ?? (done.status === 0 ? null : new Error(done.stderr)), done.stdout)
    if (!reason) return held.delete(id)
    held.add(id)
    unanswered.add(id)
    await prompt(id, reason, true)
  }

  function prompt(id, text, noReply) {
    const body = { ...prompts.get(id), noReply, parts: [{ type: "text", text }] }
    return client.session.prompt({ path: { id }, body }).catch((cause) => answerOf(cause))
  }

  return {
    config: async (config) => {
      formats = Boolean(config.formatter)
    },
    "chat.message": async ({ sessionID, variant }, { message }) => {
      prompts.set(sessionID, { agent: message.agent, model: message.model, variant })
    },
    "tool.execute.before": async (call, { args }) => {
      if (tools.test(call.tool)) await ask("before", call, { tool_input: args })
    },
    "tool.execute.after": async (call, result) => {
      if (!tools.test(call.tool) || typeof result?.output !== "string") return
      const answer = await ask("after", call, { tool_input: call.args, tool_response: result.output })
      if (answer.reason) throw new Error(answer.reason)
      if (answer.hookSpecificOutput) result.output += `\n\n${answer.hookSpecificOutput.additionalContext}`
    },
    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID } = properties ?? {}
      if (type === "session.created" && info.parentID) parents.set(info.id, info.parentID)
      if (type === "session.error") unanswered.delete(sessionID)
      if (type === "session.idle" && unanswered.delete(sessionID)) await prompt(sessionID, "Go on.", false)
      if (part?.type === "step-start") unanswered.delete(part.sessionID)
      if (part?.type === "step-finish" && part.reason === "stop" && !parents.has(part.sessionID)) await stop(part.sessionID)
    },
  }
}
