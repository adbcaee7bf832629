package dev.treadle.compat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.math.Quantiles;
import dev.treadle.testing.ChildJvm;
import java.util.ArrayList;
import java.util.List;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Times two programs from launch to exit, on a stock JVM and under the agent. */
final class StartUp {
    private static final int ROUNDS = Integer.getInteger("rounds", 11);

    private StartUp() {}

    static void main() throws Exception {
        List<ChildJvm> jvms = List.of(ChildJvm.stock(), ChildJvm.agent());
        System.out.printf("%-8s %10s %10s%n", "program", "stock, ms", "agent, ms");
        for (Class<?> program : List.of(Hello.class, Service.class)) {
            List<List<Long>> times = List.of(new ArrayList<>(), new ArrayList<>());
            for (int run = 0; run < ROUNDS * jvms.size(); run++) {
                long start = System.nanoTime();
                var _ = jvms.get(run % jvms.size()).run(program).successfulOut();
                times.get(run % jvms.size()).add(System.nanoTime() - start);
            }
            double[] millis = times.stream()
                    .mapToDouble(nanos -> Quantiles.median().compute(nanos) / 1e6)
                    .toArray();
            System.out.printf("%-8s %10.0f %10.0f%n", program.getSimpleName(), millis[0], millis[1]);
        }
    }

    /** Prints from one virtual thread. */
    static final class Hello {
        private Hello() {}

        static void main() throws InterruptedException {
            Thread.startVirtualThread(() -> System.out.println("hello")).join();
        }
    }

    /** Starts a Spring context, queries H2, and prints the rows with Jackson. */
    @Configuration
    static class Service {
        @Bean
        JdbcTemplate database() {
            return new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:mem:"));
        }

        static void main() throws Exception {
            try (var context = new AnnotationConfigApplicationContext(Service.class)) {
                var rows = context.getBean(JdbcTemplate.class).queryForList("select x from system_range(1, 3)");
                System.out.println(new ObjectMapper().writeValueAsString(rows));
            }
        }
    }
}
