import fc from 'fast-check'

/** The starts of the lines that the readers know, where a pattern could begin to run away. */
export const OPENINGS = [
  '',
  '========= ',
  '=========     at ',
  '=========     Device Frame:',
  '========= Error: Race reported between Write access at ',
  '========= Invalid __global__ read of size 4 bytes\n=========     at 0x10 in ',
  '========= Illegal instruction\n=========     at k+0x10 in ',
  'CUDA Exception: Warp Illegal Address\nThe exception was triggered at PC 0x7f0000000010 ',
  '[Current focus set to CUDA kernel 0, ',
  '(cuda-gdb) bt\n#0  0x00007f0000000010 in k<<<(1,1,1),(1,1,1)>>> ',
  '#0  0x00007f0000000010 in ',
  '=> 0x00007f0000000010 <',
  '=> 0x00007f0000000010 <k+16>: LDG ',
  'errorpc 0x7f0000000010 <',
  'coredump: Detected an exception of type X\ncoredump: #0 0x10 ',
  'NVRM: Xid (PCI:0000:01:00): 31, ',
  'MTGPU: MMU status ',
  'a.cu:1: k: block: [0,0,0], thread: [0,0,0] Assertion `',
  'CUDA error: ',
  '/*0010*/ MOV ',
  'MOV R1, ',
  '"0x7f0000000010","',
  '--:-:-:-:1 ',
  'Function : ',
  '"Kernel Name",',
  '//## File "',
  'pid:1, Application: a encountered MUSA_ERROR_X when executing a command of type Command Dispatch at k<<<{1, 1, 1}, {1, 1, 1}>>>(',
  'pc=0x1, pid:1 device 1 kernel name:k\n[',
  'Stream#0 (tl=0x1)\n[Barrier @0x1] error waits: ',
  '{"log":"',
  'textPayload: ',
  'Assertion failed: ',
  'DeepEP timeout ',
  'timed out block 1 ',
  'nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 1, Fatal, ',
  'NVRM: Xid (PCI:0000:01:00): 13, ESR ',
  'R1 0x1 ',
  '[Switching focus to CUDA kernel 0, block (0,0,0), thread (0,0,0)]\n1 ',
  'Segmentation fault ',
]

export const FILLERS = [
  ...' \t()<>[]{}=-+:;,."`\\/*#&@|_0aAR\r\x1b…'.split(''),
  ...'0x|1,|a:1| in | at |(a|a |c[|[a]|> |<p |&#|cuda|error |+0x1 |[clone |00 |(1,1,1) |: block: |/*0010*/ A'.split(
    '|',
  ),
  ...'========= |\x1b]|12:00:00 |a::|(a)1|a=| (a:1 '.split('|'),
]

export const hostileText = fc
  .array(
    fc.tuple(fc.constantFrom(...OPENINGS), fc.array(fc.constantFrom(...FILLERS), { maxLength: 4 }), fc.nat(3000)),
    { minLength: 1, maxLength: 4 },
  )
  .map((lines) => lines.map(([opening, fillers, count]) => opening + fillers.join('').repeat(count)).join('\n'))
