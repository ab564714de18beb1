import { expose } from 'comlink'
import { decodeValue, encodeValue } from './codec'
import { endpointOver, type Failure, type Reply, type Transport } from './frames'

/**
 * Comlink follows any property path that it is sent, so this makes an object from which no path leads to a prototype.
 */
function deadEnd<T extends object>(target: T, members: object = {}): T {
  for (const key of Reflect.ownKeys(target)) Reflect.deleteProperty(target, key)
  return Object.freeze(Object.assign(Object.setPrototypeOf(target, null) as T, members))
}

/** Answers calls to the named methods of `api`, and nothing else. */
export function exposeOver(transport: Transport, api: object): void {
  // The reply is encoded here, so that a result that cannot be sent fails like any other call, and errors keep their code.
  async function answer(request: Uint8Array): Promise<Uint8Array> {
    try {
      const [method, args] = decodeValue(request) as [unknown, unknown[]]
      if (typeof method !== 'string' || !Object.hasOwn(api, method))
        throw new TypeError('The engine has no such method')
      const value: unknown = await Reflect.apply(Reflect.get(api, method) as () => unknown, api, args)
      return encodeValue({ value } satisfies Reply)
    } catch (thrown) {
      const { name, message, stack, code } = (thrown instanceof Error ? thrown : new Error(String(thrown))) as Failure
      return encodeValue({
        failure: { name, message, stack, code: typeof code === 'string' ? code : null },
      } satisfies Reply)
    }
  }
  const apply = deadEnd((_: unknown, [request]: [Uint8Array]) => answer(request))
  expose(
    deadEnd(() => {}, { apply }),
    endpointOver(transport),
  )
}
