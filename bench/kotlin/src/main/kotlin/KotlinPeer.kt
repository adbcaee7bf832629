// The workloads on kotlinx.coroutines. Each line of input is "step size", and each answer is "nanoseconds result".
package dev.treadle.bench.peer

import com.sun.management.ThreadMXBean
import java.lang.management.ManagementFactory
import java.util.concurrent.atomic.AtomicLong
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.channels.ReceiveChannel
import kotlinx.coroutines.channels.SendChannel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.selects.select
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock

fun main() {
    for (line in generateSequence(::readlnOrNull)) {
        val (name, size) = line.split(" ")
        runBlocking(Dispatchers.Default) {
            val start = System.nanoTime()
            val result = step(name, size.toInt())
            println("${System.nanoTime() - start} $result")
        }
    }
}

private suspend fun step(name: String, size: Int): Long =
    when (name) {
        "pingpong" -> pingpong(size)
        "spsc" -> pairs(1, size)
        "mpmc" -> pairs(4, size)
        "select4" -> select4(size)
        "spawn" -> spawn(size)
        "skynet" -> skynet(size)
        "mutex" -> mutex(size)
        "timers" -> timers(size)
        "park" -> Parked.park(size)
        "release" -> Parked.release()
        "heap" -> heap()
        "allocated" -> (ManagementFactory.getThreadMXBean() as ThreadMXBean).totalThreadAllocatedBytes
        else -> error("no such step: $name")
    }

private suspend fun pingpong(handOffs: Int): Long = coroutineScope {
    val ping = Channel<Int>()
    val pong = Channel<Int>()
    launch { for (value in ping) pong.send(value + 1) }
    var value = 0
    repeat(handOffs / 2) {
        ping.send(value + 1)
        value = pong.receive()
    }
    ping.close()
    value.toLong()
}

private suspend fun SendChannel<Int>.sendAll(count: Int) = repeat(count) { send(it) }

private suspend fun ReceiveChannel<Number>.sum(count: Int): Long {
    var sum = 0L
    repeat(count) { sum += receive().toLong() }
    return sum
}

private suspend fun pairs(count: Int, items: Int): Long = coroutineScope {
    val channel = Channel<Int>(128)
    val sums = Channel<Long>(count)
    repeat(count) {
        launch { channel.sendAll(items / count) }
        launch { sums.send(channel.sum(items / count)) }
    }
    sums.sum(count)
}

private suspend fun select4(items: Int): Long = coroutineScope {
    val channels = List(4) { Channel<Int>() }
    for (channel in channels) launch { channel.sendAll(items / 4) }
    var sum = 0L
    repeat(items) { sum += select<Int> { for (channel in channels) channel.onReceive { it } } }
    sum
}

private suspend fun spawn(coroutines: Int): Long {
    var finished = 0L
    while (finished < coroutines) {
        coroutineScope { repeat(1000) { launch {} } }
        finished += 1000
    }
    return finished
}

private suspend fun skynet(leaves: Int): Long = coroutineScope {
    val result = Channel<Long>(1)
    skynetNode(result, 0, leaves)
    result.receive()
}

private fun CoroutineScope.skynetNode(parent: SendChannel<Long>, first: Long, leaves: Int): Job = launch {
    if (leaves == 1) {
        parent.send(first)
    } else {
        val children = Channel<Long>(10)
        repeat(10) { skynetNode(children, first + it * (leaves / 10), leaves / 10) }
        parent.send(children.sum(10))
    }
}

private suspend fun mutex(increments: Int): Long {
    val mutex = Mutex()
    var counter = 0L
    coroutineScope { repeat(8) { launch { repeat(increments / 8) { mutex.withLock { counter++ } } } } }
    return counter
}

private suspend fun timers(sleepers: Int): Long {
    val rested = AtomicLong()
    coroutineScope {
        repeat(sleepers) { id ->
            launch {
                val start = System.nanoTime()
                repeat(10) { delay(1L + (id + 3 * it) % 10) }
                if (System.nanoTime() - start >= 55_000_000) rested.incrementAndGet()
            }
        }
    }
    return rested.get()
}

private object Parked {
    private val gate = Channel<Int>()
    private val parent = Job()
    private val woken = AtomicLong()

    suspend fun park(coroutines: Int): Long {
        val scope = CoroutineScope(parent)
        val toStart = AtomicLong(coroutines.toLong())
        val started = Job()
        repeat(coroutines) {
            scope.launch {
                if (toStart.decrementAndGet() == 0L) started.complete()
                if (gate.receiveCatching().isClosed) woken.incrementAndGet()
            }
        }
        started.join()
        return woken.get()
    }

    suspend fun release(): Long {
        gate.close()
        parent.complete()
        parent.join()
        return woken.get()
    }
}

private fun heap(): Long {
    System.gc()
    return Runtime.getRuntime().run { totalMemory() - freeMemory() }
}
