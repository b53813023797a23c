#pragma once

namespace dapple::os {

// Derive from this to be listed. An item in several lists derives once for each, with distinct tags.
template <typename Tag = void>
class ListNode {
 public:
  ListNode() = default;
  ListNode(const ListNode&) = delete;
  ListNode& operator=(const ListNode&) = delete;

  bool listed() const { return next_ != this; }
  // Does nothing to an item that is in no list.
  void unlist() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    next_ = previous_ = this;
  }

 private:
  template <typename, typename>
  friend class List;

  ListNode* next_ = this;
  ListNode* previous_ = this;
};

// An intrusive list: it neither allocates nor owns. The current item may be unlisted during iteration.
template <typename T, typename Tag = void>
class List {
  using Node = ListNode<Tag>;

 public:
  class Iterator {
   public:
    explicit Iterator(Node* node) : node_(node), next_(node->next_) {}
    T& operator*() const { return static_cast<T&>(*node_); }
    void operator++() { *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return node_ == other.node_; }

   private:
    Node* node_;
    Node* next_;
  };

  bool empty() const { return !ends_.listed(); }
  T* front() const { return empty() ? nullptr : static_cast<T*>(ends_.next_); }
  T* back() const { return empty() ? nullptr : static_cast<T*>(ends_.previous_); }
  T* previous(T& item) const {
    Node* node = static_cast<Node&>(item).previous_;
    return node == &ends_ ? nullptr : static_cast<T*>(node);
  }

  void push_back(T& item) { link(*ends_.previous_, item); }
  // A null `position` inserts at the front.
  void insert_after(T* position, T& item) { link(position == nullptr ? ends_ : static_cast<Node&>(*position), item); }
  T* pop_front() {
    T* item = front();
    if (item != nullptr) remove(*item);
    return item;
  }
  static void remove(T& item) { static_cast<Node&>(item).unlist(); }

  Iterator begin() { return Iterator(ends_.next_); }
  Iterator end() { return Iterator(&ends_); }

 private:
  static void link(Node& before, Node& node) {
    node.previous_ = &before;
    node.next_ = before.next_;
    before.next_->previous_ = &node;
    before.next_ = &node;
  }

  Node ends_;
};

}  // namespace dapple::os
