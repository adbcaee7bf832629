package dev.treadle.diagnostics;

import dev.treadle.internal.control.ControlSocket;
import dev.treadle.internal.diag.Census;
import dev.treadle.internal.diag.Creators;
import dev.treadle.internal.diag.Dump;
import dev.treadle.internal.diag.Portrait;
import dev.treadle.internal.sched.Routine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * What {@code treadle}'s commands do, from inside the program. Each method covers every scheduler of the JVM, works from
 * any thread, and lets goroutines run on, so its result is of about one moment.
 */
public final class Diagnostics {
    /** How to write a dump. */
    public enum DumpOption {
        /** Folds goroutines with equal stacks into one entry, commonest first. */
        GROUP,
        /** Writes one JSON object. */
        JSON
    }

    private Diagnostics() {}

    /**
     * Lets {@code treadle}'s commands reach this JVM, as the agent does by itself. Only this user can open the socket.
     *
     * @return the socket's path
     */
    public static Path openControlSocket() throws IOException {
        return ControlSocket.open();
    }

    /** Closes the control socket, if it is open, and ends the commands in progress. */
    public static void closeControlSocket() {
        ControlSocket.close();
    }

    /** Returns every goroutine, by id. For very many, {@link #dump} needs far less memory. */
    public static List<GoroutineInfo> goroutines() {
        return Census.portraits().map(GoroutineInfo::new).toList();
    }

    /** Returns one goroutine, without its lock's owner; or nothing if the thread is no live goroutine. */
    public static Optional<GoroutineInfo> goroutine(Thread thread) {
        return Optional.ofNullable(thread.isAlive() ? Routine.of(thread) : null)
                .map(routine -> Portrait.of(routine, null))
                .map(GoroutineInfo::new);
    }

    /** Writes every goroutine's stack in Go's format. */
    public static void dump(Appendable out, DumpOption... options) throws IOException {
        List<DumpOption> chosen = List.of(options);
        Dump.write(Census.portraits(), chosen.contains(DumpOption.GROUP), chosen.contains(DumpOption.JSON), out);
    }

    /** Records the line that starts each goroutine from now on, which adds a few microseconds to each start. */
    public static Registration recordCreators() {
        Creators.start();
        return once(Creators::stop);
    }

    private static Registration once(Runnable end) {
        var closed = new AtomicBoolean();
        return () -> {
            if (!closed.getAndSet(true)) end.run();
        };
    }
}
