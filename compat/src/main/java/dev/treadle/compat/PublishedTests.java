package dev.treadle.compat;

import static org.junit.platform.engine.discovery.ClassNameFilter.includeClassNamePatterns;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectPackage;

import com.google.common.collect.Sets;
import dev.treadle.testing.ChildJvm;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the published tests of Commons Collections with and without the agent, and fails if any result differs. */
final class PublishedTests {
    private static final String MARK = "result: ";

    private PublishedTests() {}

    static void main() throws Exception {
        Set<String> stock = results("stock", ChildJvm.stock());
        Set<String> agent = results("agent", ChildJvm.agent().flags("-Dtreadle.maxProcs=1"));
        Set<String> different = Sets.symmetricDifference(stock, agent);
        for (String result : different) System.out.println((stock.contains(result) ? "stock " : "agent ") + result);
        if (!different.isEmpty() || stock.isEmpty()) System.exit(1);
        System.out.println("Every test has the same result.");
    }

    private static Set<String> results(String name, ChildJvm jvm) throws Exception {
        String out = jvm.run(Child.class).successfulOut();
        Set<String> results = out.lines().filter(line -> line.startsWith(MARK)).collect(Collectors.toSet());
        long passed =
                results.stream().filter(line -> line.endsWith("SUCCESSFUL")).count();
        System.out.printf("%s: %d tests, %d passed%n", name, results.size(), passed);
        return results;
    }

    /** Runs the tests on a virtual thread, beside a rival that has it preempted. */
    static final class Child implements TestExecutionListener {
        static void main() throws Exception {
            Thread.startVirtualThread(() -> {
                while (true) LockSupport.parkNanos(1_000_000);
            });
            var request = LauncherDiscoveryRequestBuilder.request()
                    .selectors(selectPackage("org.apache.commons.collections4"))
                    .filters(includeClassNamePatterns(".*Test"))
                    .build();
            var run = new FutureTask<>(() -> LauncherFactory.create().execute(request, new Child()), true);
            Thread.startVirtualThread(run);
            run.get();
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (!test.isTest()) return;
            String thrown = result.getThrowable().map(e -> " " + e.getClass()).orElse("");
            System.out.println(MARK + test.getUniqueId() + " " + result.getStatus() + thrown);
        }
    }
}
