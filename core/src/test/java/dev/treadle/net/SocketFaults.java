package dev.treadle.net;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.EOFException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/** Prints what virtual threads see when sockets misbehave. It knows nothing of Treadle, so any JVM can run it. */
final class SocketFaults {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final byte[] LARGE = new byte[1 << 16];

    /** What one end of a connection waits for, or what is done to it meanwhile. */
    private interface Step {
        void on(Socket near, Socket far, Thread waiter) throws Exception;
    }

    private SocketFaults() {}

    static void main() throws Exception {
        faults(_ -> {});
        long descriptors = descriptors();
        faults(IO::println);
        reuseNumbers();
        IO.println("leaked descriptors: " + (descriptors() - descriptors));
        runOutOfDescriptors();
    }

    private static void faults(Consumer<String> report) throws Exception {
        var waits = new TreeMap<String, Step>();
        waits.put("read", (near, _, _) -> {
            throw new EOFException("read " + near.getInputStream().read());
        });
        waits.put("write to a peer that never reads", (near, _, _) -> {
            // A close may come between two writes, and asking for the stream again would then fail in other words.
            OutputStream out = near.getOutputStream();
            while (true) out.write(LARGE);
        });
        var faults = new TreeMap<String, Step>();
        faults.put("reset", (_, far, _) -> {
            far.setSoLinger(true, 0);
            far.close();
        });
        faults.put("close", (near, _, _) -> near.close());
        faults.put("interrupt", (_, _, waiter) -> waiter.interrupt());
        for (boolean channel : new boolean[] {false, true}) {
            String kind = channel ? "channel: " : "socket: ";
            for (var wait : waits.entrySet()) {
                for (var fault : faults.entrySet()) {
                    String outcome = play(channel, wait.getValue(), fault.getValue());
                    report.accept(kind + fault.getKey() + " during " + wait.getKey() + ": " + outcome);
                }
            }
            Step read = waits.get("read");
            report.accept(kind + "half-close: " + play(channel, read, (_, far, _) -> far.shutdownOutput()));
            report.accept(kind + "own half-close: " + play(channel, read, (near, _, _) -> near.shutdownInput()));
            report.accept(kind + "data: "
                    + play(channel, read, (_, far, _) -> far.getOutputStream().write(7)));
            Step timed = (near, far, waiter) -> {
                near.setSoTimeout(20);
                read.on(near, far, waiter);
            };
            report.accept(kind + "timeout: " + play(channel, timed, (_, _, _) -> {}));
        }
        try (var listener = new ServerSocket(0, 1, LOOPBACK)) {
            listener.setSoTimeout(20);
            report.accept("timeout of accept: " + await(listener::accept, _ -> {}));
            listener.setSoTimeout(0);
            report.accept("close during accept: " + await(listener::accept, _ -> listener.close()));
        }
        try (var datagrams = DatagramChannel.open().bind(new InetSocketAddress(LOOPBACK, 0))) {
            report.accept("close during receive: "
                    + await(() -> datagrams.receive(ByteBuffer.allocate(1)), _ -> datagrams.close()));
        }
    }

    private static String play(boolean channel, Step wait, Step fault) throws Exception {
        try (var listener = new ServerSocket(0, 1, LOOPBACK);
                Socket near = channel ? SocketChannel.open().socket() : new Socket()) {
            near.connect(listener.getLocalSocketAddress());
            try (Socket far = listener.accept()) {
                Callable<String> call = () -> {
                    wait.on(near, far, Thread.currentThread());
                    return "";
                };
                return await(call, waiter -> fault.on(near, far, waiter));
            }
        }
    }

    private interface Fault {
        void strike(Thread waiter) throws Exception;
    }

    /** Strikes once a virtual thread has been waiting in the call for a while, and describes how the call ended. */
    private static String await(Callable<?> call, Fault fault) throws Exception {
        var outcome = new FutureTask<>(call);
        Thread waiter = Thread.startVirtualThread(outcome);
        for (int still = 0; still < 3; Thread.sleep(3))
            still = waiter.getState() == Thread.State.RUNNABLE ? 0 : still + 1;
        fault.strike(waiter);
        waiter.join();
        if (outcome.state() == Future.State.SUCCESS) return "returned";
        // Where a write meets a close or a reset depends on how full the kernel's buffers were.
        return outcome.exceptionNow()
                .toString()
                .replaceAll("Broken pipe|Connection reset by peer", "the peer has gone")
                .replace("AsynchronousCloseException", "ClosedChannelException");
    }

    /** Each socket gets the number of one that was closed while it was waited for. */
    private static void reuseNumbers() throws Exception {
        var outcomes = new TreeSet<String>();
        Step read = (near, _, _) -> {
            throw new EOFException("read " + near.getInputStream().read());
        };
        for (int i = 0; i < 20; i++) {
            outcomes.add(play(false, read, (near, _, _) -> near.close()));
            outcomes.add(play(false, read, (_, far, _) -> far.getOutputStream().write(7)));
        }
        IO.println("reused numbers: " + outcomes);
    }

    private static void runOutOfDescriptors() throws Exception {
        String pid = "" + ProcessHandle.current().pid();
        new ProcessBuilder("prlimit", "--pid", pid, "--nofile=" + (descriptors() + 40))
                .inheritIO()
                .start()
                .waitFor();
        var hoard = new ArrayList<DatagramSocket>();
        try (var listener = new ServerSocket(0, 1, LOOPBACK);
                var client = SocketChannel.open()) {
            IO.println("accept with no descriptor left: "
                    + await(listener::accept, _ -> {
                        try {
                            while (true) hoard.add(new DatagramSocket(null));
                        } catch (SocketException none) {
                            client.connect(listener.getLocalSocketAddress());
                        }
                    }));
            hoard.forEach(DatagramSocket::close);
            IO.println("accept afterwards: " + await(listener::accept, _ -> {}));
        }
    }

    private static long descriptors() {
        return ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getOpenFileDescriptorCount();
    }
}
