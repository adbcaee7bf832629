package dev.treadle.cli;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.Go;
import dev.treadle.Select;
import dev.treadle.sync.Mutex;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import java.util.stream.IntStream;

/** Programs whose {@code main} waits for ever. The argument names what else there is, which may still wake it. */
final class Sleepers {
    private static final Duration HOUR = Duration.ofHours(1);

    private Sleepers() {}

    public static void main(String[] args) throws Throwable {
        Channel<String> never = Channel.unbuffered();
        System.out.println("started");
        switch (args[0]) {
            case "nothing" -> {}
            case "leftovers" -> leaveServiceThreadsBehind();
            case "sleep" -> go(() -> Go.sleep(HOUR));
            case "deadline" -> Context.background().withTimeout(HOUR).done().receiveOrNull();
            case "jdkTimer" ->
                CompletableFuture.delayedExecutor(1, TimeUnit.HOURS).execute(never::close);
            case "socket" -> go(() -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept());
            case "stdin" -> go(() -> System.in.read());
            case "child" -> new ProcessBuilder("sleep", "300").start().waitFor();
            case "otherProcess" ->
                ProcessHandle.current().parent().orElseThrow().onExit().get();
            case "thread" ->
                Thread.ofPlatform().daemon().name("Signal Dispatcher").start(() -> Go.sleep(HOUR));
            case "commonPool" ->
                CompletableFuture.runAsync(() -> Go.sleep(HOUR)).get();
            case "hook" -> Runtime.getRuntime().addShutdownHook(new Thread(never::close));
            case "signal" -> handleSignal(never);
            case "nativeThread" -> startNativeThread();
            default -> throw new IllegalArgumentException(args[0]);
        }
        var _ = never.receiveOrNull();
    }

    private static void leaveServiceThreadsBehind() throws Exception {
        Logger.getLogger("sleepers").fine("The JDK's logging has a shutdown hook.");
        var _ = IntStream.range(0, 1000).parallel().sum();
        new ProcessBuilder("true").start().waitFor();
        new CompletableFuture<String>()
                .completeOnTimeout("", 1, TimeUnit.MILLISECONDS)
                .get();
        Channel<String> soon = Channel.unbuffered();
        go(() -> soon.send(""));
        Select.select(soon.onReceiveDo(_ -> {}), Select.onTimeoutDo(HOUR, () -> {}));
        go(() -> new CountDownLatch(1).await());
        go(() -> {
            var mutex = new Mutex();
            for (int i = 0; i < 2; i++) mutex.lockInterruptibly();
        });
    }

    /** By reflection, since the compiler warns of this class. */
    private static void handleSignal(Channel<String> never) throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        Object closer = Proxy.newProxyInstance(
                Sleepers.class.getClassLoader(), new Class<?>[] {handler}, (_, _, _) -> never.tryClose());
        signal.getMethod("handle", signal, handler)
                .invoke(null, signal.getConstructor(String.class).newInstance("TERM"), closer);
    }

    @SuppressWarnings("restricted")
    private static void startNativeThread() throws Throwable {
        Linker linker = Linker.nativeLinker();
        var address = ValueLayout.ADDRESS;
        var _ = (int) linker.downcallHandle(
                        linker.defaultLookup().findOrThrow("pthread_create"),
                        FunctionDescriptor.of(ValueLayout.JAVA_INT, address, address, address, address))
                .invokeExact(
                        Arena.global().allocate(address),
                        MemorySegment.NULL,
                        linker.defaultLookup().findOrThrow("pause"),
                        MemorySegment.NULL);
    }
}
