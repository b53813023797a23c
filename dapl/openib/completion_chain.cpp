#include "dapl/openib/completion_chain.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "dapl/openib/queues.hpp"

namespace dapple::transport {

CompletionChain::CompletionChain(CompletionQueue& owner) : owner_(owner) { first_.verbs = owner.verbs; }

CompletionChain::~CompletionChain() {
  for (Link* link = first_.next; link != nullptr;) {
    ibv_destroy_cq(link->verbs);
    os::destroy(std::exchange(link, link->next));
  }
}

CompletionChain::Sharing* CompletionChain::Link::find(const SharedQueue* shared) {
  Sharing* found =
      std::find_if(sharings.begin(), sharings.end(), [&](const Sharing& each) { return each.queue == shared; });
  return found == sharings.end() ? nullptr : found;
}

// However many pairs take from a shared queue, they can have no more than its depth.
int CompletionChain::Link::needed_for(int entries, const SharedQueue* shared) {
  return entries + (shared != nullptr && find(shared) == nullptr ? shared->depth : 0);
}

Status CompletionChain::claim(int entries, const SharedQueue* shared, Claim& claim) {
  const int most = owner_.device.most_completions;
  Link* link = &first_;
  for (; std::min(link->needed_for(entries, shared), most) > link->verbs->cqe - link->claimed; link = link->next) {
    if (link->next != nullptr) continue;
    const std::int64_t wanted = std::max<std::int64_t>(Link().needed_for(entries, shared), link->verbs->cqe);
    DAPPLE_TRY(append(*link, static_cast<int>(std::min<std::int64_t>(2 * wanted, most))));
  }
  const int needed = link->needed_for(entries, shared);
  if (shared != nullptr) {
    if (link->find(shared) == nullptr && !link->sharings.push_back({shared, shared->depth, 0})) return kNoMemory;
    ++link->find(shared)->claims;
  }
  link->claimed += needed;
  claim.link_ = link;
  claim.entries_ = entries;
  claim.shared_ = shared;
  return kOk;
}

void CompletionChain::Claim::release() {
  Link* link = std::exchange(link_, nullptr);
  if (link == nullptr) return;
  link->claimed -= entries_;
  Sharing* sharing = link->find(shared_);
  if (sharing == nullptr || --sharing->claims != 0) return;
  link->claimed -= sharing->depth;
  link->sharings.erase(sharing);
}

Status CompletionChain::append(Link& last, int entries) {
  os::Owned<Link> made = os::Make<Link>{}();
  if (made == nullptr) return kNoMemory;
  ibv_cq* verbs = made->verbs = ibv_create_cq(owner_.device.context, entries, &owner_, owner_.channel, 0);
  if (verbs == nullptr) return owner_.device.cannot("make a completion queue", errno, DAT_RESOURCE_TEVD);
  // Either this sees what arm() has stored, or arm() sees the link.
  last.next = made.release();
  if (const Arming arming = arming_; arming != Arming::never) ibv_req_notify_cq(verbs, arming == Arming::solicited);
  return kOk;
}

// Each poll starts where the last one stopped, so that a busy link cannot starve the others.
int CompletionChain::poll(ibv_cq* first, int room, ibv_wc* completions) {
  CompletionChain& chain = *static_cast<CompletionQueue*>(first->cq_context)->chain;
  const Link* const start = chain.next_to_poll_;
  int total = 0;
  do {
    const Link& link = *chain.next_to_poll_;
    Link* next = link.next.load(std::memory_order_acquire);
    chain.next_to_poll_ = next != nullptr ? next : &chain.first_;
    const int count = ibv_poll_cq(link.verbs, room - total, completions + total);
    if (count < 0) on_failed_poll(chain.owner_, count);
    total += std::max(count, 0);
  } while (total < room && chain.next_to_poll_ != start);
  return total;
}

void CompletionChain::arm(bool solicited_only) {
  arming_ = solicited_only ? Arming::solicited : Arming::any;
  for (const Link* link = &first_; link != nullptr; link = link->next) ibv_req_notify_cq(link->verbs, solicited_only);
}

}  // namespace dapple::transport
