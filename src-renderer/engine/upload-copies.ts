// A server deletes its uploads when it stops. So the browser keeps a copy of each open upload, to send to the next
// server.

const CACHE = 'faultline-uploads'
const LARGEST_COPY = 64 << 20
/** Copies are deleted after this long, because a tab that was closed cannot delete its own. */
const KEPT_MS = 3 * 24 * 3600 * 1000

const urlOf = (key: string): string => `${location.origin}/upload/${key}`

/** Runs `work` on the cache and ignores errors. If the browser refuses the storage, the upload just has no copy. */
async function inCache<T>(work: (cache: Cache) => Promise<T>): Promise<T | null> {
  try {
    return await work(await caches.open(CACHE))
  } catch {
    return null
  }
}

export async function keepCopy(key: string, file: Blob): Promise<void> {
  const headers = { date: new Date().toUTCString() }
  if (file.size <= LARGEST_COPY) await inCache((cache) => cache.put(urlOf(key), new Response(file, { headers })))
}

export function keptCopy(key: string): Promise<Blob | null> {
  return inCache(async (cache) => (await cache.match(urlOf(key)))?.blob() ?? null)
}

export async function dropCopy(key: string): Promise<void> {
  await inCache((cache) => cache.delete(urlOf(key)))
}

export async function dropOldCopies(): Promise<void> {
  await inCache(async (cache) => {
    for (const request of await cache.keys()) {
      const written = Date.parse((await cache.match(request))?.headers.get('date') ?? '')
      if (!(Date.now() - written < KEPT_MS)) await cache.delete(request)
    }
  })
}
