import { type Endpoint, expose, transferHandlers } from 'comlink'
import { Channel, encodeFrame, frameValue, type Transport } from './frames'

interface Call {
  id?: unknown
  type?: unknown
  path?: unknown
  argumentList?: unknown
}

/** Comlink's own handler for thrown values drops an error's `code`. */
function keepErrorCodes(): void {
  const stock = transferHandlers.get('throw')!
  transferHandlers.set('throw', {
    ...stock,
    serialize(thrown) {
      const { value } = thrown as { value: unknown }
      const error: Error & { code?: unknown } = value instanceof Error ? value : new Error(String(value))
      const code = typeof error.code === 'string' ? error.code : null
      return [{ isError: true, value: { name: error.name, message: error.message, stack: error.stack, code } }, []]
    },
  })
}

/** Comlink would follow any property path, and set or construct what it finds. */
function isPlainMethodCall({ type, path, argumentList }: Call, api: object): boolean {
  return (
    type === 'APPLY' &&
    Array.isArray(path) &&
    path.length === 1 &&
    Object.hasOwn(api, String(path[0])) &&
    Array.isArray(argumentList) &&
    argumentList.every((argument: { type?: unknown } | null) => argument?.type === 'RAW')
  )
}

/** Answers calls to the named methods of `api`, and nothing else. */
export function exposeOver(transport: Transport, api: object): void {
  keepErrorCodes()
  const reply = (message: unknown): void => transport.send(encodeFrame(Channel.call, message))
  const refuse = (id: unknown, message: string): void =>
    reply({ id, type: 'HANDLER', name: 'throw', value: { isError: true, value: { name: 'TypeError', message } } })

  const endpoint = {
    postMessage(message: Call): void {
      try {
        reply(message)
      } catch (error) {
        refuse(message.id, (error as Error).message)
      }
    },
    addEventListener(_type: string, listener: (event: { data: unknown; origin: string }) => void): void {
      transport.onFrame((frame) => {
        if (frame[0] !== Channel.call) return
        const call = frameValue(frame) as Call
        if (isPlainMethodCall(call, api)) listener({ data: call, origin: '' })
        else refuse(call.id, 'The engine has no such method')
      })
    },
    removeEventListener(): void {},
  }
  expose(api, endpoint as unknown as Endpoint)
}
