package dev.treadle.spring;

import dev.treadle.SchedulingGroup;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.GroupStats;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.webmvc.error.ErrorController;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** An application on loopback whose routes answer with the group that they ran in, and a client for it. */
final class Service implements AutoCloseable {
    final ConfigurableApplicationContext context;
    final Routes routes;
    private final HttpClient client = HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build();

    Service(String... properties) {
        Stream<String> always = Stream.of("server.address=127.0.0.1", "server.port=0", "spring.main.banner-mode=off");
        context = SpringApplication.run(
                Routes.class,
                Stream.concat(always, Stream.of(properties))
                        .map(property -> "--" + property)
                        .toArray(String[]::new));
        routes = context.getBean(Routes.class);
    }

    HttpResponse<String> get(String path) {
        return send("server", path, "*/*").join();
    }

    /** Sends to the {@code server} or the {@code management} port. */
    CompletableFuture<HttpResponse<String>> send(String server, String path, String accept) {
        String port = context.getEnvironment().getRequiredProperty("local." + server + ".port");
        var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("Accept", accept);
        return client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    static List<String> groups() {
        return Diagnostics.groups().stream().map(GroupStats::name).toList();
    }

    @Override
    public void close() {
        client.shutdownNow();
        context.close();
    }

    @EnableAutoConfiguration
    @RestController
    static class Routes implements ErrorController {
        final BlockingQueue<CompletableFuture<String>> pending = new LinkedBlockingQueue<>();

        /** The requests that left their thread in another group than they found it in. */
        final List<String> unbalanced = new CopyOnWriteArrayList<>();

        static String group() {
            return SchedulingGroup.current().map(SchedulingGroup::name).orElse("none");
        }

        @GetMapping({"", "/", "/items/{id}", "/busy", "/ping"})
        String plain() {
            return group();
        }

        @GetMapping("/callable")
        Callable<String> callable() {
            return Routes::group;
        }

        /** Spring writes the value, and so calls its getter, in the async dispatch. */
        @GetMapping("/later")
        CompletableFuture<Map<String, Where>> later() {
            var result = new CompletableFuture<String>();
            pending.add(result);
            return result.thenApply(key -> Map.of(key, new Where()));
        }

        @GetMapping("/forward")
        ModelAndView forward(HttpServletRequest request) {
            return new ModelAndView("forward:" + request.getParameter("to"));
        }

        @GetMapping("/fails")
        String fails() {
            throw new IllegalStateException("as the test asked");
        }

        @RequestMapping("/error")
        String error() {
            return "error in " + group();
        }

        @Bean
        @Profile("functions")
        RouterFunction<ServerResponse> functions() {
            return RouterFunctions.route()
                    .GET("/function/{id}", _ -> ServerResponse.ok().body(group()))
                    .build();
        }

        @Bean
        Filter balance() {
            return (request, response, chain) -> {
                String before = group();
                try {
                    chain.doFilter(request, response);
                } finally {
                    if (!group().equals(before)) unbalanced.add(((HttpServletRequest) request).getRequestURI());
                }
            };
        }
    }

    public static final class Where {
        public String getGroup() {
            return Routes.group();
        }
    }
}
