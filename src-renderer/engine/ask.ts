import { useEffect, useState } from 'react'
import { create } from 'zustand'
import type { Progress } from '../../analysis/workspace/workspace'
import type { EngineApi } from '../../src-main/engine/api'
import { engine, greeted, useLink } from './connection'

type Method = keyof EngineApi
type Answer<M extends Method> = Awaited<ReturnType<EngineApi[M]>>

const MOST_REMEMBERED = 48

interface Activity {
  pending: number
  progress: Progress | null
  /** Counts the times that the inputs changed. An answer about earlier inputs must be dropped. */
  epoch: number
}

export const useActivity = create<Activity>(() => ({ pending: 0, progress: null, epoch: 0 }))
useLink.subscribe(({ progress }, before) => progress !== before.progress && useActivity.setState({ progress }))

const remembered = new Map<string, Promise<unknown>>()

export async function ask<M extends Method>(method: M, ...args: Parameters<EngineApi[M]>): Promise<Answer<M>> {
  useActivity.setState(({ pending }) => ({ pending: pending + 1 }))
  try {
    await greeted
    return await (engine()[method] as unknown as (...args: unknown[]) => Promise<Answer<M>>)(...args)
  } finally {
    useActivity.setState(({ pending, progress }) => ({ pending: pending - 1, progress: pending > 1 ? progress : null }))
  }
}

/** Like `ask`, but caches the answer. Use it for a call whose answer stays the same until the inputs change. */
export function recall<M extends Method>(method: M, ...args: Parameters<EngineApi[M]>): Promise<Answer<M>> {
  const key = JSON.stringify([method, args])
  const answer = (remembered.get(key) as Promise<Answer<M>> | undefined) ?? ask(method, ...args)
  remembered.delete(key)
  remembered.set(key, answer)
  answer.catch(() => remembered.get(key) === answer && remembered.delete(key))
  for (const oldest of remembered.keys()) if (remembered.size > MOST_REMEMBERED) remembered.delete(oldest)
  return answer
}

export function forgetAnswers(): void {
  remembered.clear()
  useActivity.setState(({ epoch }) => ({ epoch: epoch + 1 }))
}

/** Returns a function that says whether the inputs are still those that were open when this was called. */
export function watchInputs(): () => boolean {
  const { epoch } = useActivity.getState()
  return () => useActivity.getState().epoch === epoch
}

export interface Asked<T> {
  /** While a new answer is pending, this holds the previous one, so that panels do not flicker. */
  data: T | undefined
  isFresh: boolean
  error: Error | null
  retry(): void
}

/** Calls the engine from a component, and again whenever the arguments change. If `args` is null, no call is made. */
export function useAnswer<M extends Method>(method: M, args: Parameters<EngineApi[M]> | null): Asked<Answer<M>> {
  const epoch = useActivity((activity) => activity.epoch)
  const [attempt, setAttempt] = useState(0)
  // `greeting` changes whenever the page reconnects to the engine. Depending on it retries a call that failed while the
  // connection was down.
  const greeting = useLink((link) => link.greeting)
  const question = JSON.stringify(args)
  const key = `${epoch} ${attempt} ${question}`
  const [last, setLast] = useState<{ key: string; data?: Answer<M>; error?: Error }>({ key: '' })

  useEffect(() => {
    const asked = JSON.parse(question) as Parameters<EngineApi[M]> | null
    let isWanted = true
    if (asked)
      recall(method, ...asked).then(
        (data) => isWanted && setLast({ key, data }),
        (error: Error) => isWanted && setLast({ key, error }),
      )
    return () => void (isWanted = false)
  }, [method, question, key, greeting])

  const isFresh = last.key === key
  return {
    data: args && last.key.startsWith(`${epoch} `) ? last.data : undefined,
    isFresh,
    error: (isFresh && last.error) || null,
    retry: () => setAttempt(attempt + 1),
  }
}
