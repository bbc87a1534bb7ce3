/* An HTTP server. Now and then a request has to wait while another thread rebuilds the index. */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "busy.h"

#define PORT 8080
#define REQUESTS_PER_REBUILD 200

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t index_is_stale, rebuild_began;

static void rebuild_index(void)
{
	BUSY_FOR_MS(400);
}

static void *keep_index_fresh(void *unused)
{
	prctl(PR_SET_NAME, "indexer");
	while (sem_wait(&index_is_stale) == 0) {
		pthread_mutex_lock(&index_lock);
		sem_post(&rebuild_began);
		rebuild_index();
		pthread_mutex_unlock(&index_lock);
	}
	return unused;
}

static void handle_request(int client)
{
	static unsigned served;

	/* The handshake makes the request meet the rebuild in every run. */
	if (served++ % REQUESTS_PER_REBUILD == 0) {
		sem_post(&index_is_stale);
		sem_wait(&rebuild_began);
	}
	pthread_mutex_lock(&index_lock);
	dprintf(client, "HTTP/1.0 204 No Content\r\n\r\n");
	pthread_mutex_unlock(&index_lock);
}

int main(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(PORT),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0), client;
	char request[4096];
	pthread_t indexer;

	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 16))
		err(1, "port %d", PORT);
	sem_init(&index_is_stale, 0, 0);
	sem_init(&rebuild_began, 0, 0);
	pthread_create(&indexer, NULL, keep_index_fresh, NULL);
	dprintf(STDOUT_FILENO, "ready\n");
	while ((client = accept(listener, NULL, NULL)) >= 0) {
		if (read(client, request, sizeof(request)) > 0)
			handle_request(client);
		close(client);
	}
	err(1, "accept");
}
