package dev.treadle.internal.os;

import static dev.treadle.internal.os.KernelFiles.lines;
import static dev.treadle.internal.os.KernelFiles.number;
import static dev.treadle.internal.os.KernelFiles.read;

import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** {@code RLIMIT_NPROC}, which counts every thread of the real user, in any process. */
final class UserProcesses {
    /** With this much room even if all of the system's threads were the user's, they are not worth counting. */
    private static final int PLENTY = 1024;

    private static final long CAP_SYS_ADMIN = 1L << 21;
    private static final long CAP_SYS_RESOURCE = 1L << 24;

    private UserProcesses() {}

    static Optional<ThreadLimit> limit(Path proc) {
        OptionalLong limit = number(KernelFiles.valueOf("Max processes", lines(proc.resolve("self/limits"))));
        List<String> status = lines(proc.resolve("self/status"));
        if (limit.isEmpty() || isExempt(proc, status)) return Optional.empty();
        long most = limit.getAsLong();
        long used = systemThreads(proc);
        // Some sandboxes report no total, or a false one.
        if (used < threads(status) || most - used < PLENTY)
            used = userThreads(proc, KernelFiles.valueOf("Uid:", status));
        return Optional.of(new ThreadLimit("the user's limit of " + most + " processes (ulimit -u)", most - used));
    }

    /** Root and two capabilities are exempt, but not inside a user namespace, as in a rootless container. */
    private static boolean isExempt(Path proc, List<String> status) {
        String users = read(proc.resolve("self/uid_map"));
        if (!users.isEmpty() && !users.endsWith(" 4294967295")) return false;
        long capabilities = HexFormat.fromHexDigitsToLong(KernelFiles.valueOf("CapEff:", status));
        return KernelFiles.valueOf("Uid:", status).equals("0")
                || (capabilities & (CAP_SYS_ADMIN | CAP_SYS_RESOURCE)) != 0;
    }

    /** The file reads like {@code 0.47 2.06 1.31 1/131 16258}, with the total after the slash. */
    private static long systemThreads(Path proc) {
        String load = read(proc.resolve("loadavg"));
        return number(load.substring(load.indexOf('/') + 1).split(" ", 2)[0]).orElse(0);
    }

    /** Misses the user's threads in other containers, which only a refusal reveals. */
    private static long userThreads(Path proc, String user) {
        String[] entries = proc.toFile().list();
        if (entries == null) return threads(lines(proc.resolve("self/status")));
        long count = 0;
        for (String entry : entries) {
            if (!Character.isDigit(entry.charAt(0))) continue;
            List<String> status = lines(proc.resolve(entry).resolve("status"));
            if (KernelFiles.valueOf("Uid:", status).equals(user)) count += threads(status);
        }
        return count;
    }

    private static long threads(List<String> status) {
        return number(KernelFiles.valueOf("Threads:", status)).orElse(1);
    }
}
