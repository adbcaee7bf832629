package dev.treadle.bench;

import static java.util.stream.Collectors.joining;

import dev.treadle.bench.CountedJar.Event;
import dev.treadle.bench.CountedJar.Site;
import dev.treadle.bench.peer.Counters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** {@code treadle bench atomics}. Two cores cannot show how Treadle scales, but what all Ps share is what would limit it. */
@Command(
        name = "atomics",
        description = "Count locks, atomic writes, calls of epoll and the cost of sysmon's round.",
        sortOptions = false)
final class AtomicsCommand implements Callable<Integer> {
    private static final int OPERATIONS = 1_000_000;
    private static final int CONNECTIONS = 256;

    /**
     * The classes with one instance for each scheduler, which all Ps share. In MachineCounters, only the source of ids
     * is written atomically.
     */
    private static final Pattern GLOBAL = Pattern.compile(
            "GlobalQueue|LongWork.*|Retaker|IdleSet|MachinePool|Registry.*|Lifecycle|Sysmon|IdleWatcher|LockHolders|BlockedMachines"
                    + "|PreemptedMachines|ProcessorMonitor|Mailbox|Suspender|MachineCounters|Netpoller|SchedulerCore");

    private static final Pattern PER_PROCESSOR = Pattern.compile("RunQueue|Lease|TimerHeap|PoolShards.*");

    @Option(names = "--procs", paramLabel = "N", description = "The Ps in the table of requests (${DEFAULT-VALUE}).")
    int procs = 64;

    @Mixin
    SharedOptions shared = new SharedOptions();

    private List<Site> sites = List.of();

    private interface Load {
        void run(int size) throws IOException, InterruptedException;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (procs < 1) throw new TypeConversionException("--procs must be at least 1");
        Path home = Files.createTempDirectory("treadle-counted");
        Path jar = home.resolve("treadle.jar");
        try {
            sites = new CountedJar(Build.own().jar(), jar).sites();
            var build = new Build(Build.own().launcher(), jar);
            try (var peer = new PeerProcess(Peer.AGENT.prepare(build, List.of()))) {
                printOperations(peer);
            }
            try (var peer = new PeerProcess(Peer.AGENT.prepare(build, List.of("-Dtreadle.maxProcs=" + procs)))) {
                printRequests(peer);
            }
        } finally {
            Files.deleteIfExists(jar);
            Files.delete(home);
        }
        return ExitCode.OK;
    }

    private void printOperations(PeerProcess peer) throws IOException, InterruptedException {
        IO.println("| For each operation | global locks | global atomics | a P's own | an object's |");
        IO.println("|---|---|---|---|---|");
        for (String name : List.of("pingpong", "spsc", "mpmc", "select4", "spawn", "skynet", "mutex", "timers")) {
            int each = name.equals("timers") ? 10 : 1;
            Counts counts = count(peer, OPERATIONS, size -> peer.ask(name, size / each));
            double locks = counts.each(site -> site.event() == Event.LOCK && isIn(GLOBAL, site));
            double atomics = counts.each(site -> site.event() == Event.ATOMIC_WRITE && isIn(GLOBAL, site));
            double own = counts.each(site -> isWrite(site) && isIn(PER_PROCESSOR, site));
            double others = counts.each(site -> isWrite(site) && !isIn(GLOBAL, site) && !isIn(PER_PROCESSOR, site));
            System.out.printf(Locale.ROOT, "| %s | %.4f | %.4f | %.4f | %.4f |%n", name, locks, atomics, own, others);
        }
    }

    private void printRequests(PeerProcess peer) throws IOException, InterruptedException {
        var loads = new LinkedHashMap<String, Counts>();
        loads.put("started", dispatch(peer, "started", 200_000));
        loads.put("one at a time", dispatch(peer, "single", 20_000));
        loads.put("woken", dispatch(peer, "woken", 200_000));
        loads.put("1 ms each", dispatch(peer, "long", 4000));
        int port = (int) peer.ask("serve", 0).result();
        try (var clients = new Clients(port, CONNECTIONS)) {
            loads.put("sockets", count(peer, CONNECTIONS * 1000, size -> clients.exchange(size / CONNECTIONS)));
        }

        IO.println("\n| For each request, at " + procs + " Ps | " + String.join(" | ", loads.keySet()) + " |");
        IO.println("|---".repeat(loads.size() + 1) + "|");
        for (Site site : sites) {
            if (isWrite(site) && loads.values().stream().anyMatch(counts -> counts.each(site::equals) >= 0.01)) {
                String kind = site.event() == Event.LOCK ? ": locks" : ": atomic writes";
                print(site.owner() + kind, loads, counts -> counts.each(site::equals));
            }
        }
        print("Locks that were found held", loads, counts -> counts.each(only(Event.CONTENDED_LOCK)));
        print("epoll: `epoll_wait`", loads, counts -> counts.each(only(Event.EPOLL_WAIT)));
        print("epoll: waits that may block", loads, counts -> counts.each(only(Event.EPOLL_BLOCK)));
        print("epoll: tries to poll", loads, counts -> counts.each(only(Event.POLL_ATTEMPT)));
        print("epoll: `epoll_ctl`", loads, counts -> counts.each(only(Event.EPOLL_CONTROL)));
        print("epoll: interrupts", loads, counts -> counts.each(only(Event.EPOLL_INTERRUPT)));
        print("Sysmon: rounds", loads, counts -> counts.rounds / counts.operations);
        print("In a round: wall clock reads", loads, counts -> counts.inRound(Event.WALL_CLOCK_IN_ROUND));
        print("In a round: CPU clock reads", loads, counts -> counts.inRound(Event.CPU_CLOCK_IN_ROUND));
        print("In a round: CPU us", loads, counts -> counts.roundCpuNanos / 1e3 / counts.rounds);
    }

    /** Fails for an event that has no site, since a renamed method must not pass for one that is never called. */
    private Predicate<Site> only(Event event) {
        Predicate<Site> matches = site -> site.event() == event;
        if (sites.stream().noneMatch(matches)) throw new BenchException("treadle.jar has no call that is " + event);
        return matches;
    }

    private static void print(String title, Map<String, Counts> loads, ToDoubleFunction<Counts> figure) {
        IO.println(loads.values().stream()
                .map(counts -> String.format(Locale.ROOT, "%.3f", figure.applyAsDouble(counts)))
                .collect(joining(" | ", "| " + title + " | ", " |")));
    }

    private Counts dispatch(PeerProcess peer, String kind, int requests) throws IOException, InterruptedException {
        return count(peer, requests, size -> peer.check("dispatch-" + kind, size, size));
    }

    private Counts count(PeerProcess peer, int fullSize, Load load) throws IOException, InterruptedException {
        int size = Rows.scale(fullSize, shared.smoke);
        int counters = Counters.FIRST_FREE + sites.size();
        if (!shared.smoke) load.run(size / 10);
        List<Long> before = peer.ask("counters", counters).results();
        load.run(size);
        var risen = new ArrayList<>(peer.ask("counters", counters).results());
        for (int i = 0; i < counters; i++) risen.set(i, risen.get(i) - before.get(i));
        return new Counts(risen, size);
    }

    private static boolean isWrite(Site site) {
        return site.event() == Event.LOCK || site.event() == Event.ATOMIC_WRITE;
    }

    private static boolean isIn(Pattern classes, Site site) {
        return classes.matcher(site.owner()).matches();
    }

    /** What one load added to the counters. */
    private final class Counts {
        final double operations;
        final double rounds;
        final double roundCpuNanos;
        private final List<Long> bySite;

        Counts(List<Long> counters, int operations) {
            this.operations = operations;
            this.rounds = counters.get(Counters.ROUNDS).doubleValue();
            this.roundCpuNanos = counters.get(Counters.ROUND_CPU_NANOS).doubleValue();
            this.bySite = counters.subList(Counters.FIRST_FREE, counters.size());
        }

        double each(Predicate<Site> wanted) {
            return IntStream.range(0, sites.size())
                            .filter(i -> wanted.test(sites.get(i)))
                            .mapToDouble(bySite::get)
                            .sum()
                    / operations;
        }

        double inRound(Event event) {
            return each(only(event)) * operations / rounds;
        }
    }
}
